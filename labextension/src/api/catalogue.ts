import type { Client, Event, Follower } from './client';
import type {
  Agent,
  Backend,
  Identity,
  Mission,
  Model,
  MultichatTemplate,
  Pole,
  Policy,
  Project,
  Role,
  Team
} from './generated';
import { Store, type Unsubscribe } from './store';
import { type Call, messageOf } from './transport';

const RECENT_MISSIONS = 200;

/** What is read together. The lists of the organisation name one another's entries. */
const SECTIONS = ['site', 'organisation', 'backends', 'missions'] as const;
type Section = (typeof SECTIONS)[number];

const OUTDATED_BY: Partial<Record<Extract<Event, { type: 'changed' }>['topic'], readonly Section[]>> = {
  accounts: SECTIONS,
  agents: ['organisation'],
  backends: ['backends'],
  multichats: ['organisation'],
  poles: ['organisation'],
  projects: ['organisation'],
  roles: ['organisation'],
  teams: ['organisation'],
  trash: ['missions']
};

export interface CatalogueState {
  loaded: boolean;
  error: string | null;
  /** The same object until the account's rights change. */
  me?: Identity;
  agents: Agent[];
  backends: Backend[];
  /** By backend. They are kept here, since an install outlasts a visit to the list. */
  installs: Partial<Record<string, { busy: boolean; error: string | null }>>;
  /** The most recently active first. Of those that `map` starts, and of other accounts', only the ones that wait for an answer; of a task's, the running ones. */
  missions: Mission[];
  templates: MultichatTemplate[];
  roles: Role[];
  projects: Project[];
  poles: Pole[];
  teams: Team[];
  rootDir: string;
  policy?: Policy;
  /** Set under JupyterHub. */
  hub?: { sparesRoutines: boolean };
}

export function isRunning(mission: Mission | null | undefined): boolean {
  return mission?.state === 'queued' || mission?.state === 'working' || mission?.state === 'waiting';
}

/** A map or a board starts hundreds of missions, which would push every conversation out of the lists. */
const IN_BULK: Mission['origin'][] = ['map', 'evaluation', 'task', 'reader'];

function isListed(mission: Mission, account: string | undefined): boolean {
  const atWork = mission.origin === 'task' && isRunning(mission);
  const isOwnChat = !IN_BULK.includes(mission.origin) && mission.owner === account;
  return isOwnChat || mission.open_requests > 0 || atWork;
}

/** Of an agent's mapped missions that wait, only the oldest: one answer can settle them all. */
export function withoutMapBacklog(missions: Mission[]): Mission[] {
  const mapped = missions.filter(mission => mission.origin === 'map');
  mapped.sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));
  const oldest = new Map(mapped.map(mission => [mission.agent_id, mission]));
  return missions.filter(mission => mission.origin !== 'map' || oldest.get(mission.agent_id) === mission);
}

function merge(known: Mission[], newer: Mission[], me: Identity | undefined): Mission[] {
  const byId = new Map([...known, ...newer].map(mission => [mission.id, mission]));
  return [...byId.values()]
    .filter(mission => isListed(mission, me?.account))
    .sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
}

const READERS: Record<Section, (call: Call) => Promise<Partial<CatalogueState>>> = {
  async site(call) {
    const [status, policy] = await Promise.all([call('daemon.status', {}), call('policy.get', {})]);
    const hub = status.hub_user === null ? undefined : { sparesRoutines: status.routines_keep_server_active };
    return { policy, rootDir: status.root_dir, hub };
  },
  async organisation(call) {
    const [agents, templates, roles, projects, poles, teams] = await Promise.all([
      call('agent.list', {}),
      call('multichat.list', {}),
      call('role.list', {}),
      call('project.list', {}),
      call('pole.list', {}),
      call('team.list', {})
    ]);
    return { agents, templates, roles, projects, poles, teams };
  },
  backends: async call => ({ backends: await call('backend.list', {}) }),
  async missions(call) {
    const lists = await Promise.all([
      call('mission.list', { own: true, exclude_origins: IN_BULK, limit: RECENT_MISSIONS }),
      call('mission.list', { state: 'waiting', limit: RECENT_MISSIONS }),
      call('mission.list', { state: 'working', origin: 'task', limit: RECENT_MISSIONS })
    ]);
    return { missions: lists.flat() };
  }
};

/** The agents, backends, roles, projects, templates and recent missions, kept up to date. Hand it to `Client.follow`. */
export class Catalogue extends Store<CatalogueState> implements Follower {
  private readonly models = new Map<string, Promise<Model[]>>();
  private readonly renameListeners = new Set<(from: string, to: string) => void>();
  private readonly pictures = new Map<string, Promise<string>>();
  /** A section stays here until a read of it has been shown. */
  private readonly outdated = new Set<Section>(SECTIONS);
  private reads = 0;
  private latestRead = Promise.resolve();
  private changedDuringRead: Mission[] | null = null;

  constructor(private readonly client: Client) {
    super({
      loaded: false,
      error: null,
      agents: [],
      backends: [],
      installs: {},
      missions: [],
      templates: [],
      roles: [],
      projects: [],
      poles: [],
      teams: [],
      rootDir: ''
    });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  reset(): void {
    this.models.clear();
    void this.refresh(SECTIONS);
  }

  receive(events: Event[]): void {
    const sections = events.flatMap(event => (event.type === 'changed' && OUTDATED_BY[event.topic]) || []);
    if (sections.includes('backends')) this.models.clear();
    if (sections.length) void this.refresh(sections);

    const changed = events.flatMap(event => (event.type === 'mission' ? [event.mission] : []));
    this.changedDuringRead?.push(...changed);
    const { missions, me } = this.get();
    // A map sends thousands that are in no list, and every view would be drawn again for each.
    if (changed.some(each => isListed(each, me?.account) || missions.some(({ id }) => id === each.id)))
      this.update({ missions: merge(missions, changed, me) });
  }

  /** Ends once those sections are at least as new as the call. */
  refresh(sections: readonly Section[] = ['organisation']): Promise<void> {
    for (const section of sections) this.outdated.add(section);
    return (this.latestRead = this.read());
  }

  private async read(): Promise<void> {
    const read = ++this.reads;
    const changed: Mission[] = (this.changedDuringRead = []);
    const { call } = this.client;
    const asking = this.outdated.has('site') ? call('whoami', {}) : undefined;
    const reading = Promise.all([...this.outdated].map(section => READERS[section](call)));
    const result = await Promise.all([reading, asking]).catch(messageOf);
    const now = await asking?.catch(() => undefined);
    if (read !== this.reads) return this.latestRead;
    const before = this.get();
    const me = now && JSON.stringify(now) !== JSON.stringify(before.me) ? now : before.me;
    this.changedDuringRead = null;
    if (typeof result === 'string') {
      // What was shown under rights that have ended must not stay.
      this.update({ error: result, me, loaded: before.loaded && me === before.me });
      return;
    }
    this.outdated.clear();
    const next = result[0].reduce<CatalogueState>((state, section) => ({ ...state, ...section }), before);
    const names = new Map(next.agents.map(({ id, name }) => [id, name]));
    const missions = merge(next.missions, changed, me).map(mission => {
      const agent = names.get(mission.agent_id) ?? mission.agent;
      return agent === mission.agent ? mission : { ...mission, agent };
    });
    this.update({ ...next, loaded: true, error: null, me, missions });
    for (const { id, name } of before.agents) {
      const renamed = names.get(id) ?? name;
      if (renamed !== name) for (const listener of [...this.renameListeners]) listener(name, renamed);
    }
  }

  /** For what holds an agent's name, wherever the agent is renamed. */
  onRename(listener: (from: string, to: string) => void): Unsubscribe {
    this.renameListeners.add(listener);
    return () => this.renameListeners.delete(listener);
  }

  /** Adds an agent's missions that are too old to be among the recent ones. */
  async loadMissions(agent: string, limit: number): Promise<void> {
    const missions = await this.client.call('mission.list', {
      agent,
      own: true,
      exclude_origins: IN_BULK,
      limit
    });
    this.update({ missions: merge(missions, this.get().missions, this.get().me) });
  }

  async install(name: string): Promise<void> {
    const report = (busy: boolean, error: string | null) =>
      this.update({ installs: { ...this.get().installs, [name]: { busy, error } } });
    report(true, null);
    const installing = this.client.call('backend.install', { name }).then(() => this.refresh(['backends']));
    report(false, await installing.then(() => null, messageOf));
  }

  modelsOf(backend: string): Promise<Model[]> {
    let models = this.models.get(backend);
    if (!models) {
      models = this.client.call('backend.models', { name: backend });
      models.catch(() => this.models.delete(backend));
      this.models.set(backend, models);
    }
    return models;
  }

  /** As a `data:` address. Each version is fetched once, however many show it. */
  pictureOf(kind: 'agent' | 'project', name: string, version: string): Promise<string> {
    let address = this.pictures.get(version);
    if (!address) {
      const { call } = this.client;
      const asked =
        kind === 'agent'
          ? call('agent.picture.get', { agent: name })
          : call('project.picture.get', { project: name });
      address = asked.then(picture => {
        if (picture.version !== version) this.pictures.delete(version);
        return `data:${picture.media_type};base64,${picture.data}`;
      });
      address.catch(() => this.pictures.delete(version));
      this.pictures.set(version, address);
    }
    return address;
  }
}
