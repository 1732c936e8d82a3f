import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import type { ICell, INotebookContent } from '@jupyterlab/nbformat';
import { type Contents, ServerConnection } from '@jupyterlab/services';

import agentsFromCells from '../../../notebooks/agents-from-cells.ipynb';
import kanban from '../../../notebooks/kanban.ipynb';
import skillReads from '../../../notebooks/skill-reads.ipynb';
import tour from '../../../notebooks/tour.ipynb';
import usage from '../../../notebooks/usage.ipynb';
import { messageOf } from '../api/transport';
import type { Services } from '../views/services';
import { guideIcon } from './icon';
import { CATEGORY, IServices, OPEN_TOUR } from './tokens';

const GUIDES = [
  {
    command: OPEN_TOUR,
    title: 'Tour',
    caption: 'A notebook in which you ask an agent, approve what it does, and look back',
    file: 'tour.ipynb',
    notebook: tour
  },
  {
    command: 'timon:open-agents-from-cells',
    title: 'Agents from cells',
    caption: 'A notebook in which an agent takes a DataFrame and returns typed values',
    file: 'agents-from-cells.ipynb',
    notebook: agentsFromCells
  },
  {
    command: 'timon:open-kanban-guide',
    title: 'Kanban',
    caption: 'A notebook in which agents code, review and merge tasks in a practice repository',
    file: 'kanban.ipynb',
    notebook: kanban
  },
  {
    command: 'timon:open-skill-reads-guide',
    title: 'Skill reads in SQL',
    caption: 'A notebook in which you find the skill that goes unread, and test a better description',
    file: 'skill-reads.ipynb',
    notebook: skillReads
  },
  {
    command: 'timon:open-usage-guide',
    title: 'Usage of several homes',
    caption: 'A notebook in which one query reads the tokens and cost of several users',
    file: 'usage.ipynb',
    notebook: usage
  }
];

/** The saved outputs and the tags are there for nbval. */
function unrun(cell: ICell): ICell {
  const { tags: all = [], ...rest } = cell.metadata as { tags?: string[] };
  const tags = all.filter(tag => !tag.startsWith('nbval-'));
  const cleared = cell.cell_type === 'code' ? { outputs: [], execution_count: null } : {};
  return { ...cell, ...cleared, metadata: tags.length ? { ...rest, tags } : rest };
}

function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ServerConnection.ResponseError && error.response.status === status;
}

/** False if a file of that name is there already. */
async function copyIfAbsent(
  contents: Contents.IManager,
  folder: string,
  path: string,
  notebook: INotebookContent
): Promise<boolean> {
  try {
    await contents.get(path, { content: false });
    return false;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
  // Saving would overwrite a file that has appeared since. Renaming refuses to.
  const draft = await contents.newUntitled({ path: folder, type: 'notebook' });
  try {
    const content = { ...notebook, cells: notebook.cells.map(unrun) };
    await contents.save(draft.path, { type: 'notebook', format: 'json', content });
    await contents.rename(draft.path, path);
    return true;
  } catch (error) {
    await contents.delete(draft.path);
    if (!hasStatus(error, 409)) throw error;
    return false;
  }
}

export const guidesPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:guides',
  description: 'The guides, as notebooks to run.',
  autoStart: true,
  requires: [IServices],
  optional: [IDefaultFileBrowser, ICommandPalette, ILauncher],
  activate(
    app,
    { host }: Services,
    browser: IDefaultFileBrowser | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null
  ) {
    GUIDES.forEach(({ command, title, caption, file, notebook }, index) => {
      app.commands.addCommand(command, {
        label: args => (args.isPalette ? `Open the Guide: ${title}` : title),
        caption: `${caption}. It is saved in this folder, as ${file}.`,
        icon: args => (args.isPalette ? undefined : guideIcon),
        describedBy: { args: { type: 'object', properties: { cwd: { type: 'string' } } } },
        async execute({ cwd }) {
          const folder = typeof cwd === 'string' ? cwd : (browser?.model.path ?? '');
          try {
            const { contents } = app.serviceManager;
            const path = contents.resolvePath(folder, file);
            if (await copyIfAbsent(contents, folder, path, notebook))
              host.notify?.(`The guide is saved as ${path}. It is yours to edit or delete.`, {
                label: 'Show the file',
                run: () => app.commands.execute('filebrowser:go-to-path', { path })
              });
            // A Launcher gives its place to the widget that a command returns.
            return (await app.commands.execute('docmanager:open', { path })) as unknown;
          } catch (error) {
            host.reportError(`The guide needs a folder that you can write to. ${messageOf(error)}`);
          }
        }
      });
      palette?.addItem({ command, category: CATEGORY, args: { isPalette: true } });
      launcher?.add({ command, category: 'Timon guides', categoryRank: 30, rank: index });
    });
  }
};
