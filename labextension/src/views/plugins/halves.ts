import type { Client, Event, Follower } from '../../api/client';
import type { Plugin } from '../../api/generated';
import { Store } from '../../api/store';
import { messageOf } from '../../api/transport';
import type { Services } from '../services';

const MOST_OF_A_KIND = 20;

/** A widget or a page. `signal` is aborted when its box goes away. */
export interface Piece {
  id: string;
  title: string;
  render(element: HTMLElement, signal: AbortSignal): unknown;
}

/** What a plugin's module has added. */
export interface Half {
  plugin: string;
  name: string;
  revision: string;
  loading: boolean;
  widgets: Piece[];
  pages: Piece[];
  /** Why the module did not load. */
  error?: string;
}

type Arguments = Record<string, unknown>;

function checked(piece: Partial<Piece> | undefined, others: Piece[], method: string): Piece {
  const { id, title, render } = piece ?? {};
  if (typeof id !== 'string' || typeof title !== 'string' || typeof render !== 'function') {
    throw new Error(`${method} takes { id, title, render }: two strings and a function.`);
  }
  if (others.some(each => each.id === id)) throw new Error(`${method} was given the ID ${id} twice.`);
  if (others.length >= MOST_OF_A_KIND) throw new Error(`${method} takes ${MOST_OF_A_KIND} at most.`);
  return { id, title, render: render.bind(piece) };
}

/** Through an operation, so that it needs no address of its own, and comes the way that every call does. */
async function importSource(plugin: string, source: string): Promise<{ default?: unknown }> {
  const named = `${source}\n//# sourceURL=timon-plugin/${plugin}/browser.js`;
  const url = URL.createObjectURL(new Blob([named], { type: 'text/javascript' }));
  try {
    return (await import(/* webpackIgnore: true */ url)) as { default?: unknown };
  } finally {
    URL.revokeObjectURL(url);
  }
}

/** The browser halves of the plugins that run. Each is loaded afresh when its plugin starts. */
export class Halves extends Store<{ halves: Half[]; listed: boolean }> implements Follower {
  failed = false;
  /** Lab sets it. */
  showPage: (plugin: string, page: string) => unknown = () => undefined;
  private readonly endings = new Map<string, AbortController>();
  private reads = 0;

  constructor(private readonly client: Client) {
    super({ halves: [], listed: false });
  }

  reset(): void {
    const read = ++this.reads;
    this.client.call('plugin.list', {}).then(
      plugins => read === this.reads && this.take(plugins),
      () => (this.failed = true)
    );
  }

  receive(events: Event[]): void {
    if (events.some(each => each.type === 'changed' && each.topic === 'plugins')) this.reset();
  }

  private take(plugins: Plugin[]): void {
    this.failed = false;
    const before = this.get().halves;
    const halves = plugins
      .filter(each => each.has_browser_half && each.state !== 'disabled' && each.state !== 'failed')
      .map(
        ({ id, name, revision }) =>
          before.find(each => each.revision === revision) ?? {
            plugin: id,
            name,
            revision,
            loading: true,
            widgets: [],
            pages: []
          }
      );
    for (const { revision } of before.filter(each => !halves.includes(each))) {
      this.endings.get(revision)?.abort();
      this.endings.delete(revision);
    }
    this.update({ halves, listed: true });
    for (const half of halves) if (!before.includes(half)) void this.load(half);
  }

  private async load({ plugin, revision }: Half): Promise<void> {
    const ending = new AbortController();
    this.endings.set(revision, ending);
    const change = (changes: (half: Half) => Partial<Half>) =>
      this.update({
        halves: this.get().halves.map(each =>
          each.revision === revision ? { ...each, ...changes(each) } : each
        )
      });
    const asking = (operation: 'plugin.read' | 'plugin.call') => async (route: string, given?: Arguments) =>
      (await this.client.call(operation, { id: plugin, route, arguments: given })).value;
    const timon = {
      id: plugin,
      signal: ending.signal,
      read: asking('plugin.read'),
      call: asking('plugin.call'),
      addWidget: (piece?: Piece) =>
        change(({ widgets }) => ({ widgets: [...widgets, checked(piece, widgets, 'addWidget')] })),
      addPage: (piece?: Piece) =>
        change(({ pages }) => ({ pages: [...pages, checked(piece, pages, 'addPage')] })),
      openPage: (page: string) => void this.showPage(plugin, page)
    };
    try {
      const { text } = await this.client.call('plugin.module', { id: plugin });
      const { default: start } = await importSource(plugin, text);
      if (typeof start !== 'function') throw new Error('It must `export default function (timon) {}`.');
      if (!ending.signal.aborted) await (start as (api: typeof timon) => unknown)(timon);
      change(() => ({ loading: false }));
    } catch (error) {
      console.warn(`The Timon plugin ${plugin} did not load.`, error);
      change(() => ({ loading: false, error: `Its browser.js did not load. ${messageOf(error)}` }));
    }
  }

  /** Loads a plugin's module again, as after a lost connection. */
  retry(plugin: string): void {
    const { halves } = this.get();
    this.endings.get(halves.find(each => each.plugin === plugin)?.revision ?? '')?.abort();
    this.update({ halves: halves.filter(each => each.plugin !== plugin) });
    this.reset();
  }
}

const made = new WeakMap<Services, Halves>();

export function halvesOf(services: Services): Halves {
  let halves = made.get(services);
  if (!halves) {
    made.set(services, (halves = new Halves(services.client)));
    services.client.follow(halves);
  }
  return halves;
}
