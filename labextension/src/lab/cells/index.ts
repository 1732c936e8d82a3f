import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';

import type { Services } from '../../views/services';
import { IServices, ISidePanel, type SidePanel } from '../tokens';
import { Bridge } from './bridge';
import { addCellCommands } from './commands';
import { Decorations } from './decorations';
import { OpenNotebook } from './notebook';

export const cellsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:cells',
  description: 'Lets agents work in open notebooks, and lets you ask one about a cell.',
  autoStart: true,
  requires: [IServices, INotebookTracker, ISidePanel],
  optional: [ICommandPalette],
  activate(
    app,
    services: Services,
    tracker: INotebookTracker,
    side: SidePanel,
    palette: ICommandPalette | null
  ) {
    // Several views of one notebook share a context.
    const notebooks = new Map<NotebookPanel['context'], OpenNotebook>();
    const bridge = new Bridge(services, app.serviceManager, () => [...notebooks.values()]);
    const links = {
      openChat(agent: string, missionId: string) {
        side.reveal();
        void side.navigator.go({ view: 'chat', agent, missionId });
      },
      setUpAgent: () => void app.commands.execute('timon:show-agents')
    };

    const adopt = async (panel: NotebookPanel) => {
      const { context } = panel;
      await context.ready;
      // The daemon reaches only the files of the server's own drive.
      if (panel.isDisposed || context.path !== context.localPath) return;
      const notebook =
        notebooks.get(context) ??
        new OpenNotebook(services, context, app.serviceManager.contents, links, bridge.announce);
      notebooks.set(context, notebook);
      notebook.panels.add(panel);
      const decorations = new Decorations(services, panel, notebook.help);
      panel.disposed.connect(() => {
        decorations.dispose();
        notebook.panels.delete(panel);
        if (!notebook.panels.size) notebooks.delete(context);
        bridge.announce();
      });
      bridge.announce();
    };
    tracker.forEach(panel => void adopt(panel));
    tracker.widgetAdded.connect((_, panel) => void adopt(panel));
    addCellCommands(app, palette, services, tracker, panel => notebooks.get(panel.context)?.help);
  }
};
