/** What an account has chosen for its Working agents, and the ways to change that. */

export const PREFERENCE = 'working-agents';

export interface Options {
  orchestrators_only: boolean;
  group_by_project: boolean;
  list_on_hover: boolean;
}

export interface Choices extends Options {
  /** Tabs' keys, in order. An agent's has its ID, so a rename changes nothing. */
  pins: string[];
  /** By key: the start of the work that was going on when the tab was hidden. */
  hidden: Partial<Record<string, number>>;
}

export const agentKey = (id: string) => `agent:${id}`;
export const projectKey = (name: string) => `project:${name.toLowerCase()}`;

const fields = (value: unknown) =>
  (value && typeof value === 'object' ? value : {}) as Record<string, unknown>;

export function parseChoices(stored: unknown): Choices {
  const { pins, hidden, orchestrators_only, group_by_project, list_on_hover } = fields(stored);
  const marks = Object.entries(fields(hidden)).filter(([, mark]) => typeof mark === 'number');
  return {
    pins: Array.isArray(pins) ? [...new Set(pins.filter(key => typeof key === 'string'))] : [],
    hidden: Object.fromEntries(marks) as Choices['hidden'],
    orchestrators_only: orchestrators_only === true,
    group_by_project: group_by_project === true,
    list_on_hover: list_on_hover !== false
  };
}

export function unpinned(choices: Choices, key: string): Choices {
  return { ...choices, pins: choices.pins.filter(each => each !== key) };
}

/** In front of another pin, or else after them all. */
export function pinned(choices: Choices, key: string, before?: string): Choices {
  const { pins } = unpinned(choices, key);
  const place = pins.indexOf(before ?? '');
  pins.splice(place < 0 ? pins.length : place, 0, key);
  return { ...choices, pins, hidden: { ...choices.hidden, [key]: undefined } };
}
