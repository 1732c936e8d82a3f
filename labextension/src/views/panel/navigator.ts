import type { Agent, Backend } from '../../api/generated';
import { Store } from '../../api/store';
import { deleteAgent } from '../agents/actions';
import { ChatSession, type ChatTarget, isSameChat } from '../chat/session';
import { Unsaved } from '../common/unsaved';
import type { Services } from '../services';
import { CHAT, isValidFor } from '../stages/names';
import { isFirstRun } from './firstRun';

export type Route =
  | { view: 'agents' }
  | { view: 'backends' }
  | { view: 'new-agent' }
  | { view: 'edit-agent'; agent: string; tab?: string }
  | ({ view: 'chat' } & ChatTarget);

const HOME: Route = { view: 'agents' };

/** Which view the side panel shows, and the actions that lead from one to another. */
export class Navigator extends Store<{ route: Route; session: ChatSession | null }> {
  readonly unsaved = new Unsaved();
  private previous = HOME;

  constructor(private readonly services: Services) {
    super({ route: HOME, session: null });
    services.catalogue.onRename((from, agent) => {
      const follow = (route: Route) =>
        'agent' in route && route.agent === from ? { ...route, agent } : route;
      this.previous = follow(this.previous);
      this.update({ route: follow(this.get().route) });
    });
  }

  /** The agent that the panel is about, if any. */
  get agent(): string | undefined {
    const { route } = this.get();
    return 'agent' in route ? route.agent : undefined;
  }

  /** Goes there, unless the user would rather keep their unsaved changes. */
  async go(route: Route): Promise<boolean> {
    const { session } = this.get();
    const leaves = await (session ? session.mayLeave() : this.unsaved.mayLeave(this.services.host));
    if (leaves) this.show(route);
    return leaves;
  }

  /** A new chat with it, or its stages if it takes no chat. */
  showAgent(agent: Agent): void {
    if (isValidFor(agent, CHAT)) this.show({ view: 'chat', agent: agent.name, missionId: null });
    else this.show({ view: 'edit-agent', agent: agent.name, tab: 'Stages' });
  }

  /** A chat that is shown already stays as it is, and takes the keyboard. */
  async openChat(target: ChatTarget): Promise<void> {
    const { session } = this.get();
    if (session && isSameChat(session.target, target)) session.focus();
    else await this.go({ view: 'chat', ...target });
  }

  /** An editor leads back to the chat that it was opened from, and all else to the list. */
  get above(): Route {
    return this.get().route.view === 'edit-agent' && this.previous.view === 'chat' ? this.previous : HOME;
  }

  show(route: Route, { focus = true } = {}): void {
    if (route.view !== this.get().route.view) this.previous = this.get().route;
    this.get().session?.dispose();
    const session =
      route.view === 'chat'
        ? new ChatSession(this.services, { agent: route.agent, missionId: route.missionId })
        : null;
    if (focus) session?.focus();
    session?.subscribe(() => this.track(session));
    this.update({ route, session });
  }

  /** Opens a chat on a backend, with an agent named after it that works in the current folder. */
  async chatOn(backend: Backend): Promise<void> {
    const { catalogue, client, host } = this.services;
    const { agents, rootDir } = catalogue.get();
    const cwd = host.currentFolder?.() ?? rootDir;
    const isFree = (name: string) => agents.every(agent => agent.name !== name);
    const fits = (name: string) =>
      agents.some(agent => agent.name === name && agent.backend === backend.name && agent.cwd === cwd);

    // The first real backend that a user picks is the one that they are known to be signed in to.
    const main = agents.find(agent => agent.main);
    if (main && backend.capabilities.has_model && isFirstRun(catalogue.get())) {
      await client.call('agent.update', { name: main.name, backend: backend.name });
    }

    let name = backend.name;
    for (let number = 2; !isFree(name) && !fits(name); number++) name = `${backend.name}-${number}`;
    if (isFree(name)) {
      await client.call('agent.create', { name, cwd, backend: backend.name });
      await catalogue.refresh();
    }
    this.show({ view: 'chat', agent: name, missionId: null });
  }

  async deleteAgent(name: string): Promise<void> {
    if ((await deleteAgent(this.services, name)) && this.agent === name) this.show(HOME);
  }

  private track(session: ChatSession): void {
    const { route, session: shown } = this.get();
    if (shown === session && route.view === 'chat' && route.missionId !== session.target.missionId) {
      this.update({ route: { view: 'chat', ...session.target } });
    }
  }
}
