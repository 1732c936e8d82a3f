import type { Project, TaskCard } from '../../api/generated';
import { type LaneKey, stageOfLane, type TaskStatus } from '../../api/tasks';

export const COLUMNS: Record<TaskStatus, { label: string; empty: string }> = {
  backlog: { label: 'Backlog', empty: 'Tasks rest here until you start them.' },
  ready: { label: 'Ready', empty: 'Tasks here start by themselves, in turn.' },
  running: { label: 'Running', empty: 'Nothing is running.' },
  blocked: { label: 'Blocked', empty: 'Nothing is stuck.' },
  done: { label: 'Done', empty: 'Finished work lands here.' },
  cancelled: { label: 'Cancelled', empty: 'Nothing was cancelled.' }
};

function columnIn(project: Project | undefined, key: LaneKey) {
  return project?.columns.find(column => column.stage === stageOfLane(key));
}

/** With its own column, if it rests there and could be started. */
export function movesOf(task: TaskCard, project: Project | undefined): LaneKey[] {
  const columns = project?.columns.filter(each => task.places.includes(each.place)) ?? [];
  const offered = columns.filter(
    each =>
      each.stage !== task.column || (each.runs_agent && task.status === 'backlog' && task.type !== 'todo')
  );
  return [...task.moves, ...offered.map(each => `column:${each.stage}` as const)];
}

/** Whether moving it stops an agent. */
export function isAtWork(task: TaskCard): boolean {
  return task.status === 'running' && task.type !== 'todo';
}

/** What a move that the task allows would do. */
export function effectOf(task: TaskCard, to: LaneKey, project: Project | undefined): string {
  if (stageOfLane(to)) {
    const { name = '', stage = '', runs_agent: runs } = columnIn(project, to) ?? {};
    if (!runs || task.type === 'todo') return `Move to ${name}`;
    return `${stage === task.column ? 'Start' : 'Run'} ${name}`;
  }
  if (task.type === 'todo') return `Move to ${COLUMNS[to as TaskStatus].label}`;
  if (to === 'done') return 'Go on to its end';
  if (to === 'ready' && task.column) return task.step ? 'Back to its pipeline' : 'Start';
  if (to === 'cancelled') return isAtWork(task) ? 'Stop and cancel' : 'Cancel the task';
  if (to === 'backlog') return isAtWork(task) ? 'Stop, and keep its work' : 'Move to Backlog';
  return task.status === 'blocked' ? 'Retry' : task.status === 'cancelled' ? 'Start again' : 'Start';
}

/** Why the task cannot go there, or null if it can. */
export function refusalOf(task: TaskCard, to: LaneKey, project: Project | undefined): string | null {
  if (movesOf(task, project).includes(to)) return null;
  if (stageOfLane(to) && !columnIn(project, to)) return "That column is another project's.";
  if (stageOfLane(to) && task.moves.length) {
    if (task.ended_at || task.merge_sha) return 'It has ended, or its work is merged.';
    return 'It is merged with its group, or its attempts are not decided.';
  }
  if (!task.moves.length) return 'It has ended for good. Add a new task instead.';
  if (to === 'blocked') return 'Only a failure, or a wait for you, blocks a task.';
  if (to === 'done') return 'It gets here when its work is finished.';
  if (task.status === 'running') return 'It has started already.';
  if (task.hold === 'approval') return 'It waits for your approval. Open it to give that.';
  if (task.hold === 'pick') return 'It waits for you to pick an attempt. Open it to do that.';
  return 'Timon starts it from Ready, in its turn.';
}
