import type { TaskCard } from '../../api/generated';
import type { TaskStatus } from '../../api/tasks';
import { toneOf } from './progress';
import { STATUSES } from './statuses';

export type Lanes = Record<TaskStatus, TaskCard[]>;

export interface Filters {
  project: string;
  agent: string;
  search: string;
}

/** `found` are the tasks whose bodies have the phrase, which only the daemon knows. */
export function matcher(filters: Filters, found?: ReadonlySet<string>): (task: TaskCard) => boolean {
  const project = filters.project.trim().toLowerCase();
  const agent = filters.agent.trim().toLowerCase();
  const phrase = filters.search.trim().toLowerCase();
  return task =>
    (!project || task.project?.toLowerCase() === project) &&
    (!agent || task.agent === agent || task.assignee === agent) &&
    (!phrase ||
      task.title.toLowerCase().includes(phrase) ||
      task.id.includes(phrase) ||
      found?.has(task.id) === true);
}

/** The daemon's times are all in UTC, so they sort as text. */
const byTime = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
const asks = (task: TaskCard) => Number(toneOf(task) === 'you');

function inTurn(a: TaskCard, b: TaskCard): number {
  return asks(b) - asks(a) || b.priority - a.priority || byTime(a.created_at, b.created_at);
}

/** One that is still on its way there has no end yet, and comes first. */
function latestFirst(a: TaskCard, b: TaskCard): number {
  return byTime(b.ended_at ?? '~', a.ended_at ?? '~');
}

export function arrange(tasks: TaskCard[], moving: ReadonlyMap<string, TaskStatus>): Lanes {
  const lanes: Lanes = { backlog: [], ready: [], running: [], blocked: [], done: [], cancelled: [] };
  for (const task of tasks) lanes[moving.get(task.id) ?? task.status].push(task);
  for (const status of STATUSES)
    lanes[status].sort(status === 'done' || status === 'cancelled' ? latestFirst : inTurn);
  return lanes;
}

export function locate(
  lanes: Lanes,
  id: string
): { status: TaskStatus; index: number; task: TaskCard } | null {
  for (const status of STATUSES) {
    const index = lanes[status].findIndex(task => task.id === id);
    const task = lanes[status][index];
    if (task) return { status, index, task };
  }
  return null;
}
