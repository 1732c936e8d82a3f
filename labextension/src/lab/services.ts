import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Clipboard, Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import { IEditorLanguageRegistry } from '@jupyterlab/codemirror';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ILatexTypesetter, type IRenderMime } from '@jupyterlab/rendermime';
import { ServerConnection } from '@jupyterlab/services';

import type { Transport } from '../api/transport';
import { relativePath } from '../views/common/format';
import type { GraphLibrary } from '../views/common/graph/library';
import type { Confirmation, Host } from '../views/host';
import { attempt, type Services, startServices } from '../views/services';
import { askName, inform } from './dialogs';
import { openNotebookCopy } from './notebookCopies';
import { notebookAccess } from './notebooks';
import {
  IServices,
  OPEN_EDITOR,
  OPEN_MULTICHAT,
  OPEN_TAB,
  OPEN_TOUR,
  SHOW_BUDGETS,
  SHOW_MISSIONS
} from './tokens';

const TOAST_MS = 8000;
/** Time to read it, and to reach its button. */
const OFFER_MS = 15_000;
const PAGES = { missions: SHOW_MISSIONS, multichat: OPEN_MULTICHAT, tour: OPEN_TOUR };

function labTransport(settings: ServerConnection.ISettings): Transport {
  return {
    post: (path, body) =>
      ServerConnection.makeRequest(settings.baseUrl + path, { method: 'POST', body }, settings),
    openSocket(path) {
      const url = new URL(settings.wsUrl + path);
      if (settings.appendToken && settings.token) url.searchParams.set('token', settings.token);
      return new settings.WebSocket(url);
    }
  };
}

async function confirm({ title, body, action }: Confirmation): Promise<boolean> {
  // Beside "Cancel the task", a plain "Cancel" could mean either.
  const label = action.startsWith('Cancel') ? 'Go back' : 'Cancel';
  const buttons = [Dialog.cancelButton({ label }), Dialog.warnButton({ label: action })];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}

let library: GraphLibrary | undefined;

async function graphLibrary(): Promise<GraphLibrary> {
  const [flow, dagre] = await Promise.all([import('@xyflow/react'), import('@dagrejs/dagre')]);
  return (library ??= { ...flow, ...dagre });
}

export const servicesPlugin: JupyterFrontEndPlugin<Services> = {
  id: 'timon-lab:services',
  description: 'Connects to the daemon, and lends the views what JupyterLab offers.',
  provides: IServices,
  optional: [INotebookTracker, IDefaultFileBrowser, IEditorLanguageRegistry, ILatexTypesetter],
  activate(
    app,
    notebooks: INotebookTracker | null,
    browser: IDefaultFileBrowser | null,
    languages: IEditorLanguageRegistry | null,
    typesetter: IRenderMime.ILatexTypesetter | null
  ) {
    const root = () => services.catalogue.get().rootDir;
    const host: Host = {
      confirm,
      copy: Clipboard.copyToSystem,
      reportError: message => void Notification.error(message, { autoClose: TOAST_MS }),
      notify(message, { label, run }) {
        const actions = [{ label, callback: () => attempt(host, run) }];
        Notification.success(message, { autoClose: OFFER_MS, actions });
      },
      inform,
      graphLibrary,
      askName: question => askName(services, question),
      currentFolder: () =>
        [root(), app.serviceManager.contents.localPath(browser?.model.path ?? '')].filter(Boolean).join('/'),
      openFile(absolutePath) {
        const path = relativePath(absolutePath, root());
        if (path === null) throw new Error(`${absolutePath} is outside the folder that Jupyter serves.`);
        attempt(host, () => app.commands.execute('filebrowser:open-path', { path, dontShowBrowser: true }));
      },
      viewNotebook: (name, text) => openNotebookCopy(app, browser?.model.path ?? '', name, text),
      openChat: target => app.commands.execute(OPEN_TAB, target),
      openPage: page => app.commands.execute(PAGES[page]),
      showPage: (page, target) => app.commands.execute(`timon:show-${page}`, { target }),
      editAgent: (agent, tab) => app.commands.execute(OPEN_EDITOR, { agent, tab }),
      openBudgets: at => app.commands.execute(SHOW_BUDGETS, { ...at }),
      notebook: notebooks ? notebookAccess(notebooks) : undefined,
      highlight: languages
        ? (code, name, into) => languages.highlight(code, languages.findBest(name, false), into)
        : undefined,
      typeset: typesetter ? element => void typesetter.typeset(element) : undefined
    };
    const services = startServices(labTransport(app.serviceManager.serverSettings), host);
    return services;
  }
};
