import type { TaskCard } from '../../api/generated';
import type { TaskStatus } from '../../api/tasks';

export const COLUMNS: Record<TaskStatus, { label: string; empty: string }> = {
  backlog: { label: 'Backlog', empty: 'Tasks rest here until you start them.' },
  ready: { label: 'Ready', empty: 'Tasks here start by themselves, in turn.' },
  running: { label: 'Running', empty: 'Nothing is running.' },
  blocked: { label: 'Blocked', empty: 'Nothing is stuck.' },
  done: { label: 'Done', empty: 'Finished work lands here.' },
  cancelled: { label: 'Cancelled', empty: 'Nothing was cancelled.' }
};
export const STATUSES = Object.keys(COLUMNS) as TaskStatus[];

/** Whether moving it stops an agent. */
export function isAtWork(task: TaskCard): boolean {
  return task.status === 'running' && task.type !== 'todo';
}

/** What a move that the task allows would do. */
export function effectOf(task: TaskCard, to: TaskStatus): string {
  if (task.type === 'todo') return `Move to ${COLUMNS[to].label}`;
  if (to === 'cancelled') return isAtWork(task) ? 'Stop and cancel' : 'Cancel the task';
  if (to === 'backlog') return isAtWork(task) ? 'Stop, and keep its work' : 'Move to Backlog';
  return task.status === 'blocked' ? 'Retry' : task.status === 'cancelled' ? 'Start again' : 'Start';
}

/** Why the task cannot go there, or null if it can. */
export function refusalOf(task: TaskCard, to: TaskStatus): string | null {
  if (task.moves.includes(to)) return null;
  if (!task.moves.length) return 'It has ended for good. Add a new task instead.';
  if (to === 'blocked') return 'Only a failure, or a wait for you, blocks a task.';
  if (to === 'done') return 'It gets here when its work is finished.';
  if (task.status === 'running') return 'It has started already.';
  if (task.hold === 'approval') return 'It waits for your approval. Open it to give that.';
  if (task.hold === 'pick') return 'It waits for you to pick an attempt. Open it to do that.';
  return 'Timon starts it from Ready, in its turn.';
}
