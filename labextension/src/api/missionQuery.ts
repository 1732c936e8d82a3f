import type { Client, Event, Follower } from './client';
import type { Mission, MissionFacets, MissionSummary, Operations } from './generated';
import { Store } from './store';
import { messageOf } from './transport';

const PAGE = 200;
const LARGEST_PAGE = 1000;
/** However many missions change, the daemon is asked about them only this often. */
const RECHECK_MS = 400;

export type Criteria = Operations['mission.summary']['arguments'];

interface QueryState {
  /** The newest first. Null until the first read. */
  rows: Mission[] | null;
  more: boolean;
  summary: MissionSummary | null;
  facets: MissionFacets | null;
  /** The rows answer earlier criteria. */
  stale: boolean;
  error: string | null;
}

/** By start, not by activity, or rows would swap places under the pointer. */
function newestFirst(a: Mission, b: Mission): number {
  const [first, second] = [a.started_at + a.id, b.started_at + b.id];
  return (
    Date.parse(b.started_at) - Date.parse(a.started_at) || Number(first < second) - Number(first > second)
  );
}

/** The missions that pass some filters, kept up to date. Hand it to `Client.follow`. */
export class MissionQuery extends Store<QueryState> implements Follower {
  private criteria: Criteria = {};
  private started = false;
  private reads = 0;
  /** Where the next page starts. */
  private last: Mission | undefined;
  /** Missions that have changed, and so may have entered or left the selection. Only the daemon can tell. */
  private readonly changed = new Map<string, Mission>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** Reads take turns, so that an older answer never replaces a newer one. */
  private queue = Promise.resolve();
  private paging = false;

  constructor(private readonly client: Client) {
    super({ rows: null, more: false, summary: null, facets: null, stale: false, error: null });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  select(criteria: Criteria): void {
    this.criteria = criteria;
    if (!this.started) return;
    this.update({ stale: true });
    this.readAfresh(PAGE);
  }

  reset(): void {
    this.started = true;
    this.readAfresh(Math.max(PAGE, this.get().rows?.length ?? 0));
  }

  receive(events: Event[]): void {
    const missions = events.flatMap(event => (event.type === 'mission' ? [event.mission] : []));
    if (!missions.length) return;
    for (const mission of missions) this.changed.set(mission.id, mission);
    const { rows } = this.get();
    if (rows) this.updateByNextFrame({ rows: this.latest(rows) });
    this.timer ??= setTimeout(() => void this.inTurn(() => this.recheck()), RECHECK_MS);
  }

  loadMore(): void {
    if (this.paging || !this.get().more || this.failed) return;
    this.paging = true;
    void this.inTurn(async () => {
      const page = await this.list({ after: this.last?.id, limit: PAGE });
      this.last = page.at(-1) ?? this.last;
      return { rows: [...(this.get().rows ?? []), ...page], more: page.length === PAGE };
    }).finally(() => (this.paging = false));
  }

  dispose(): void {
    this.reads++;
    clearTimeout(this.timer);
  }

  private readAfresh(wanted: number): void {
    this.reads++;
    clearTimeout(this.timer);
    this.timer = undefined;
    void this.inTurn(async () => {
      this.changed.clear();
      const [page, figures] = await Promise.all([this.firstRows(wanted), this.figures()]);
      this.last = page.at(-1);
      return { rows: page, more: page.length === wanted, ...figures, stale: false, error: null };
    });
  }

  private async firstRows(wanted: number): Promise<Mission[]> {
    const rows: Mission[] = [];
    for (let asked = 0; rows.length === asked && asked < wanted;) {
      const limit = Math.min(LARGEST_PAGE, wanted - asked);
      rows.push(...(await this.list({ after: rows.at(-1)?.id, limit })));
      asked += limit;
    }
    return rows;
  }

  private async recheck(): Promise<Partial<QueryState>> {
    const ids = new Set(this.changed.keys());
    this.changed.clear();
    this.timer = undefined;
    if (this.failed) return {};
    const passing: Mission[] = [];
    for (let from = 0; from < ids.size; from += LARGEST_PAGE) {
      passing.push(
        ...(await this.list({ ids: [...ids].slice(from, from + LARGEST_PAGE), limit: LARGEST_PAGE }))
      );
    }
    const figures = await this.figures();
    const { rows, more } = this.get();
    // One that is older than the pages read so far comes with its own page.
    const inReach = passing.filter(row => !more || !this.last || newestFirst(row, this.last) <= 0);
    const kept = (rows ?? []).filter(row => !ids.has(row.id));
    return { rows: [...kept, ...inReach].sort(newestFirst), ...figures };
  }

  private inTurn(read: () => Promise<Partial<QueryState>>): Promise<void> {
    const { reads } = this;
    return (this.queue = this.queue.then(async () => {
      if (reads !== this.reads) return;
      const change = await read().catch((error: unknown): Partial<QueryState> => ({
        error: messageOf(error)
      }));
      if (reads === this.reads)
        this.update(change.rows ? { ...change, rows: this.latest(change.rows) } : change);
    }));
  }

  private latest(rows: Mission[]): Mission[] {
    return rows.map(row => this.changed.get(row.id) ?? row);
  }

  private list(page: Operations['mission.list']['arguments']): Promise<Mission[]> {
    return this.client.call('mission.list', { ...this.criteria, order: 'started', ...page });
  }

  private async figures(): Promise<Pick<QueryState, 'summary' | 'facets'>> {
    const { call } = this.client;
    const [summary, facets] = await Promise.all([
      call('mission.summary', this.criteria),
      call('mission.facets', {})
    ]);
    return { summary, facets };
  }
}
