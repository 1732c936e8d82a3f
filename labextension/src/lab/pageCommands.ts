import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';

import type { Task } from '../api/generated';
import type { PageName, PageTarget } from '../views/page';
import type { Services } from '../views/services';
import { approve, cancel, remove } from '../views/task/actions';
import { addCommands, type Command, needing } from './commands';
import { askWhich } from './dialogs';
import { PageTab } from './pageTab';
import { IServices } from './tokens';

export const pageCommandsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:page-commands',
  description: "Commands that open the pages' forms, run a routine, and act on the board's open task.",
  autoStart: true,
  requires: [IServices],
  optional: [ICommandPalette],
  activate(app, services: Services, palette: ICommandPalette | null) {
    const { client, host } = services;
    const form = (label: string, needs: string, page: PageName, target: PageTarget): Command => ({
      label,
      needs,
      run: () => host.showPage?.(page, target)
    });

    const visibleBoard = () => {
      const tab = [...app.shell.widgets('main')].find(each => each.id === 'timon-board' && each.isVisible);
      return tab instanceof PageTab ? tab.session : undefined;
    };
    const openTask = () => {
      const target = visibleBoard()?.get().target;
      return target?.new ? undefined : target?.task;
    };
    const onOpenTask = (
      label: string,
      action: Task['actions'][number],
      run: (services: Services, task: Task) => unknown
    ): Command => ({
      label,
      isEnabled: () => Boolean(openTask()),
      async run() {
        const task_id = openTask();
        if (!task_id) return;
        const task = await client.call('task.get', { task_id });
        if (!task.actions.includes(action))
          throw new Error(`“${task.title}” is ${task.status}, and offers no ${action} now.`);
        await run(services, task);
      }
    });

    addCommands(app, palette, services, {
      'new-routine': form('New Routine', 'kanban:write', 'routines', { new: 'routine' }),
      'new-trigger': form('New Trigger', 'triggers:manage', 'triggers', { new: 'trigger' }),
      'new-pipeline': form('New Pipeline', 'kanban:write', 'pipelines', { new: 'pipeline' }),
      'new-workflow': form('New Workflow', 'workflows:manage', 'workflows', { new: 'workflow' }),
      'new-skill': form('New Skill', 'skills:manage', 'skills', { form: 'new' }),
      'import-skill': form('Import a Skill…', 'skills:manage', 'skills', { form: 'import' }),
      'add-server': form('Add an MCP Server', 'agents:privileged-config', 'servers', { form: 'new' }),
      'new-secret': form('New Secret', 'vault:manage', 'vault', { form: 'secret' }),
      'new-profile': form('New Model Profile', 'vault:manage', 'vault', { form: 'profile' }),
      'install-plugin': form('Install a Plugin…', 'plugins:manage', 'plugins', { form: 'install' }),
      ...needing('kanban:write', {
        'add-task': {
          label: 'Add a Task',
          run: () => app.commands.execute('timon:show-board', { target: { new: 'task' }, merging: true })
        },
        'retry-task': onOpenTask('Retry the Open Task', 'retry', (_, { id }) =>
          client.call('task.retry', { task_id: id })
        ),
        'approve-task': onOpenTask('Approve the Open Task', 'approve', approve),
        'cancel-task': onOpenTask('Cancel the Open Task…', 'cancel', cancel),
        'delete-task': onOpenTask('Delete the Open Task…', 'delete', async (_, task) => {
          const board = visibleBoard();
          if (await remove(services, task))
            board?.update({ target: { ...board.get().target, task: undefined } });
        }),
        'run-routine': {
          label: 'Run a Routine Now…',
          async run() {
            const routines = await client.call('routine.list', {});
            if (!routines.length) throw new Error('There is no routine yet. Make one with New Routine.');
            // Two accounts can each have one of the same name.
            const items = routines.map(({ name, agent }, index) => `${index + 1}. ${name}, by ${agent}`);
            const routine = routines[items.indexOf((await askWhich('Run a Routine Now', items)) ?? '')];
            if (!routine) return;
            await client.call('routine.run', { name: routine.id });
            await host.showPage?.('routines', { item: routine.id, tab: 'History' });
          }
        }
      })
    });
  }
};
