import { Activities } from '../../api/activity';
import type { Preference } from '../../api/preferences';
import { Store } from '../../api/store';
import type { ChatTarget } from '../chat/session';
import { preferenceOf } from '../common/usePreference';
import { type Services, useServices, useStore } from '../services';
import {
  agentKey,
  type Choices,
  type Options,
  parseChoices,
  pinned,
  PREFERENCE,
  projectKey,
  unpinned
} from './choices';
import { arrange, type Tab } from './tabs';

interface WorkingState {
  tabs: Tab[];
  hidden: Tab[];
  choices: Choices;
}

/** The working agents and all that can be done with them, whether by a tab, a face, a row or a Lab command. */
export class Working extends Store<WorkingState> {
  readonly activities: Activities;
  private readonly preference: Preference;
  private open: string[] = [];

  constructor(private readonly services: Services) {
    super({ tabs: [], hidden: [], choices: parseChoices(null) });
    this.activities = new Activities(services.client);
    this.preference = preferenceOf(services, PREFERENCE);
    services.client.follow(this.activities);
    for (const source of [this.activities, this.preference]) source.subscribe(() => this.arrange());
    let { agents } = services.catalogue.get();
    services.catalogue.subscribe(() => {
      if (agents !== (agents = services.catalogue.get().agents)) this.arrange();
    });
    this.arrange();
  }

  /** Its most urgent conversation, or else its latest. */
  chatOf({ agent, activity }: Pick<Tab, 'agent' | 'activity'>): ChatTarget {
    const { missions } = this.services.catalogue.get();
    const latest = missions.find(each => each.agent_id === agent.id && each.state !== 'closed');
    return { agent: agent.name, missionId: activity?.mission_id ?? latest?.id ?? null };
  }

  /** The agents whose chats are on screen. */
  setOpen(names: string[]): void {
    if (names.join() === this.open.join()) return;
    this.open = names;
    this.arrange();
  }

  pin(key: string, before?: string): void {
    this.change(choices => pinned(choices, key, before));
  }

  unpin(key: string): void {
    this.change(choices => unpinned(choices, key));
  }

  hide(tabs: Tab[]): void {
    const { agents, projects } = this.services.catalogue.get();
    const names = [...projects.map(each => each.name), ...agents.flatMap(each => each.project ?? [])];
    // The marks of what is gone are dropped, so they do not pile up.
    const existing = new Set([...agents.map(each => agentKey(each.id)), ...names.map(projectKey)]);
    const marks = tabs.filter(tab => !tab.stays).map(tab => [tab.key, tab.beganAt] as const);
    this.change(choices => {
      const kept = Object.entries(choices.hidden).filter(([key]) => existing.has(key));
      return { ...choices, hidden: Object.fromEntries([...kept, ...marks]) };
    });
  }

  showHidden(): void {
    this.change(choices => ({ ...choices, hidden: {} }));
  }

  choose(options: Partial<Options>): void {
    this.change(choices => ({ ...choices, ...options }));
  }

  private change(next: (choices: Choices) => Choices): void {
    if (!this.preference.get().loaded || this.preference.failed) {
      throw new Error('Your pins and options have not been read yet. Try again in a moment.');
    }
    this.preference.set(next(this.get().choices));
  }

  private arrange(): void {
    const { loaded, value } = this.preference.get();
    if (!loaded) return;
    const { agents, projects } = this.services.catalogue.get();
    const [choices, activities] = [parseChoices(value), this.activities.get().all];
    this.update({ choices, ...arrange({ agents, projects, activities, open: this.open }, choices) });
  }
}

const known = new WeakMap<Services['client'], Working>();

/** The same one for every view and command on the page. */
export function workingOf(services: Services): Working {
  const working = known.get(services.client) ?? new Working(services);
  known.set(services.client, working);
  return working;
}

export function useWorking(): WorkingState & { working: Working } {
  const working = workingOf(useServices());
  return { working, ...useStore(working) };
}
