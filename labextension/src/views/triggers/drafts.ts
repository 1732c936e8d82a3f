/** A trigger as its form holds it: all text, so that what is half typed is not lost. */
import type { Operations, Trigger } from '../../api/generated';
import type { TaskKind } from '../automations/fields';

type Saved = Trigger['actions'][number];
type Sent = Operations['trigger.create']['arguments']['actions'][number];

export interface FilterDraft {
  field: string;
  op: Trigger['filters'][number]['op'];
  value: string;
}

export const BLANK_ACTION = {
  type: 'task' as Saved['type'],
  title: '',
  body: '',
  agent: '',
  project: '',
  task_type: '' as TaskKind,
  priority: 0,
  backlog: false,
  level: 'info' as Extract<Saved, { type: 'notify' }>['level'],
  workflow: '',
  /** A workflow's input, or a webhook's payload. */
  json: '',
  url: '',
  command: '',
  cwd: '',
  timeout: '300'
};

export type ActionDraft = typeof BLANK_ACTION;

export const ACTION_LABELS: Record<Saved['type'], string> = {
  task: 'Add a task',
  todo: 'Add a to-do',
  notify: 'Notify',
  workflow: 'Run a workflow',
  webhook: 'Call a webhook',
  script: 'Run a script'
};

export function draftOf(action: Saved): ActionDraft {
  const given = Object.entries(action).filter(([key, value]) => value !== null && key in BLANK_ACTION);
  const json = action.type === 'workflow' ? action.input : action.type === 'webhook' ? action.payload : null;
  return {
    ...BLANK_ACTION,
    ...Object.fromEntries(given),
    json: json ? JSON.stringify(json, null, 2) : '',
    timeout: action.type === 'script' ? String(action.timeout) : BLANK_ACTION.timeout
  };
}

/** Null if nothing is typed. */
export function objectIn(text: string, what: string): Record<string, unknown> | null {
  if (!text.trim()) return null;
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch (error) {
    throw new Error(`${what} is not JSON: ${(error as Error).message}`, { cause: error });
  }
  if (value && typeof value === 'object' && !Array.isArray(value)) return value as Record<string, unknown>;
  throw new Error(`${what} must be a JSON object, such as {"order": 7}.`);
}

export function actionOf(draft: ActionDraft, index: number): Sent {
  const { type, title, body, priority, backlog } = draft;
  const project = draft.project || null;
  const json = (what: string) => objectIn(draft.json, `The ${what} of action ${index + 1}`);
  switch (type) {
    case 'task': {
      const staffing = { agent: draft.agent || null, task_type: draft.task_type || null };
      return { type, title, body, project, priority, backlog, ...staffing };
    }
    case 'todo':
      return { type, title, body, project };
    case 'notify':
      return { type, title, body, level: draft.level };
    case 'workflow':
      return { type, workflow: draft.workflow, input: json('input') ?? {} };
    case 'webhook':
      return { type, url: draft.url, payload: json('payload') };
    case 'script':
      return { type, command: draft.command, cwd: draft.cwd.trim() || null, timeout: Number(draft.timeout) };
  }
}

/** The paths of a payload's values, such as `task.title`. */
export function pathsOf(value: unknown, prefix = ''): string[] {
  if (!value || typeof value !== 'object' || !Object.keys(value).length) return prefix ? [prefix] : [];
  return Object.entries(value).flatMap(([key, each]) => pathsOf(each, prefix ? `${prefix}.${key}` : key));
}

/** The list with one entry changed, or without it. */
export function withEntry<T>(list: T[], at: number, part: Partial<T> | null): T[] {
  return list.flatMap((each, index) => (index !== at ? [each] : part ? [{ ...each, ...part }] : []));
}
