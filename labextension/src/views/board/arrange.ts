import type { Column, Project, TaskCard } from '../../api/generated';
import { type LaneKey, laneOf, type TaskStatus } from '../../api/tasks';
import { toneOf } from './progress';
import { COLUMNS } from './statuses';

export interface Lane {
  key: LaneKey;
  label: string;
  empty: string;
  /** The projects that have added it. None has a built-in column. */
  own: { project: string; column: Column }[];
  tasks: TaskCard[];
}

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

function builtIn(...statuses: TaskStatus[]): Lane[] {
  return statuses.map(key => ({ key, ...COLUMNS[key], own: [], tasks: [] }));
}

/** The board's columns, with those that these projects have added. Columns that share a stage are one. */
export function arrange(
  tasks: TaskCard[],
  moving: ReadonlyMap<string, LaneKey>,
  projects: Project[]
): Lane[] {
  const added = new Map<string, Lane>();
  for (const project of projects) {
    for (const column of project.columns) {
      const empty = column.runs_agent ? 'A task dropped here starts its agent.' : 'Tasks rest here.';
      const lane = added.get(column.stage) ?? {
        key: `column:${column.stage}`,
        label: column.name,
        empty,
        own: [],
        tasks: []
      };
      added.set(column.stage, { ...lane, own: [...lane.own, { project: project.name, column }] });
    }
  }
  const at = (place: Column['place']) => [...added.values()].filter(it => it.own[0]?.column.place === place);
  const lanes = [
    ...builtIn('backlog'),
    ...at('before'),
    ...builtIn('ready', 'running', 'blocked'),
    ...at('after'),
    ...builtIn('done', 'cancelled')
  ];
  const byKey = new Map(lanes.map(lane => [lane.key, lane.tasks]));
  for (const task of tasks)
    (byKey.get(moving.get(task.id) ?? laneOf(task)) ?? byKey.get(task.status))?.push(task);
  for (const { key, tasks } of lanes)
    tasks.sort(key === 'done' || key === 'cancelled' ? latestFirst : inTurn);
  return lanes;
}

export function locate(lanes: Lane[], id: string): { lane: Lane; index: number; task: TaskCard } | null {
  for (const lane of lanes) {
    const index = lane.tasks.findIndex(task => task.id === id);
    const task = lane.tasks[index];
    if (task) return { lane, index, task };
  }
  return null;
}
