import type { Mission } from '../../api/generated';
import { type Criteria, MissionQuery } from '../../api/missionQuery';
import { Store, type Unsubscribe } from '../../api/store';
import { exportMission } from '../chat/export';
import type { ChatTarget } from '../chat/session';
import type { Services } from '../services';

const TYPING_MS = 200;
export const DATE = /^\d{4}-\d\d-\d\d$/;

/** An empty string is no filter. */
export type Filters = Record<keyof Criteria, string>;

export const NO_FILTERS: Filters = {
  search: '',
  agent: '',
  state: '',
  project: '',
  backend: '',
  origin: '',
  since: '',
  until: ''
};

interface TableState {
  filters: Filters;
  selectedId: string;
  wantsSearch: boolean;
  /** The chat that is shown in the table's place, on a page that has no tabs. */
  opened: ChatTarget | null;
}

/** A date means the reader's day, which the server's clock may not share. */
function inLocalTime(moment: string, time: string): string {
  const date = new Date(`${moment}T${time}`);
  return DATE.test(moment) && !isNaN(date.getTime()) ? date.toISOString() : moment;
}

function criteriaOf(filters: Filters): Criteria {
  const since = inLocalTime(filters.since, '00:00');
  const until = inLocalTime(filters.until, '23:59:59.999');
  return Object.fromEntries(Object.entries({ ...filters, since, until }).filter(([, value]) => value));
}

/** One Missions table and all that can be done in it, whether by a button or by a Lab command. */
export class MissionsSession extends Store<TableState> {
  readonly query: MissionQuery;
  private readonly unfollow: Unsubscribe;
  private readonly stopFollowingNames: Unsubscribe;
  private typing: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly services: Services,
    filters: Partial<Filters> = {},
    selectedId = ''
  ) {
    super({ filters: { ...NO_FILTERS, ...filters }, selectedId, wantsSearch: false, opened: null });
    this.query = new MissionQuery(services.client);
    this.query.select(criteriaOf(this.get().filters));
    this.unfollow = services.client.follow(this.query);
    this.stopFollowingNames = services.catalogue.onRename((from, agent) => {
      if (this.get().filters.agent === from) this.filter({ agent });
      else this.query.reset();
    });
  }

  get selected(): Mission | undefined {
    return this.query.get().rows?.find(row => row.id === this.get().selectedId);
  }

  get isFiltered(): boolean {
    return Object.values(this.get().filters).some(Boolean);
  }

  filter(change: Partial<Filters>): void {
    const before = this.get().filters;
    const filters = { ...before, ...change };
    if (JSON.stringify(filters) === JSON.stringify(before)) return;
    this.update({ filters });
    clearTimeout(this.typing);
    const pause = filters.search && filters.search !== before.search ? TYPING_MS : 0;
    this.typing = setTimeout(() => this.query.select(criteriaOf(filters)), pause);
  }

  select(selectedId: string): void {
    this.update({ selectedId });
  }

  focus(): void {
    this.update({ wantsSearch: true });
  }

  async open({ agent, id: missionId }: Mission): Promise<void> {
    const { host } = this.services;
    if (host.openChat) await host.openChat({ agent, missionId });
    else this.update({ opened: { agent, missionId } });
  }

  async stop({ id }: Mission): Promise<void> {
    await this.services.client.call('mission.stop', { mission_id: id });
  }

  export({ id }: Mission): Promise<void> {
    return exportMission(this.services.client, id);
  }

  dispose(): void {
    clearTimeout(this.typing);
    this.unfollow();
    this.stopFollowingNames();
    this.query.dispose();
  }
}
