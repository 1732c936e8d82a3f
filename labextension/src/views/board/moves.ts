import type { TaskCard } from '../../api/generated';
import type { LaneKey, Tasks } from '../../api/tasks';
import { counted } from '../common/format';
import type { Host } from '../host';
import { isAtWork } from './statuses';

export async function moveTask(host: Host, tasks: Tasks, task: TaskCard, to: LaneKey): Promise<void> {
  const question = {
    title: `Stop “${task.title}”?`,
    body:
      to === 'cancelled'
        ? 'Its agent is stopped, and the task is cancelled. Work that was not merged is kept.'
        : `Its agent is stopped. The work so far is kept${to === 'backlog' ? ', and goes on when you start it again' : ''}.`,
    action: 'Stop'
  };
  if (!isAtWork(task) || (await host.confirm(question))) await tasks.move([task], to);
}

/** Those of the backlog that the filters show. */
export async function startAll(host: Host, tasks: Tasks, backlog: TaskCard[]): Promise<void> {
  const question = {
    title: `Start ${counted(backlog.length, 'task')}?`,
    body: 'The backlog, as it is filtered now, moves to Ready. Each task starts in its turn.',
    action: 'Start'
  };
  if (!(await host.confirm(question))) return;
  const still = backlog.filter(({ id }) => tasks.get().cards?.get(id)?.status === 'backlog');
  await tasks.move(still, 'ready');
}
