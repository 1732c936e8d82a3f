import type { Consultation, Proposal } from '../../api/generated';
import { Store } from '../../api/store';
import { messageOf } from '../../api/transport';
import { relativePath } from '../common/format';
import type { Services } from '../services';
import { agentsFor, CHAT } from '../stages/names';
import { rebased } from './rebase';
import { recall, remember } from './remembered';

const LAST_AGENT = 'cell-agent';

export interface Links {
  openChat: (agent: string, missionId: string) => void;
  setUpAgent: () => void;
}

/** What the page offers of the notebook that the views sit in. */
export interface NotebookHost extends Links {
  /** Absolute. */
  path(): string;
  cellIds(): string[];
  source(cellId: string): string | null;
  run(cellId: string): void;
}

export interface Form {
  /** Goes up each time the user asks for the keyboard. With 0, the form stands for a fix. */
  opened: number;
  busy: boolean;
  error: string | null;
}

interface HelpState {
  consultations: Consultation[];
  forms: Partial<Record<string, Form>>;
}

/** What agents are asked about one notebook's cells. */
export class NotebookHelp extends Store<HelpState> {
  private loads = 0;

  constructor(
    private readonly services: Services,
    readonly notebook: NotebookHost
  ) {
    super({ consultations: [], forms: {} });
  }

  /** The one that was asked last, or else one that works in the notebook's folder. */
  get agent(): string | undefined {
    const agents = agentsFor(this.services.catalogue.get().agents, CHAT);
    const last = recall(LAST_AGENT);
    // The main orchestrator is there to hand out work, so any other comes first.
    const others = agents.filter(agent => !agent.main);
    const nearby = others.find(agent => relativePath(this.notebook.path(), agent.cwd) !== null);
    return (agents.find(agent => agent.name === last) ?? nearby ?? others[0] ?? agents[0])?.name;
  }

  choose(agent: string): void {
    remember(LAST_AGENT, agent);
    this.update({});
  }

  notebookChanged(): void {
    this.updateByNextFrame({});
  }

  async load(): Promise<void> {
    const load = ++this.loads;
    const path = this.notebook.path();
    // After a lost connection the daemon asks for this again.
    const consultations = await this.services.client
      .call('notebook.consultations', { path })
      .catch(() => null);
    if (consultations && load === this.loads) this.update({ consultations });
  }

  cellsWithHelp(): Set<string | undefined> {
    const { consultations, forms } = this.get();
    const asking = Object.keys(forms).filter(id => forms[id]);
    return new Set([...asking, ...consultations.map(each => this.placeOf(each))]);
  }

  below(cellId: string): Consultation[] {
    return this.get().consultations.filter(each => this.placeOf(each) === cellId);
  }

  openProposals(cellId: string): Proposal[] {
    return this.below(cellId).flatMap(each => each.proposals.filter(({ status }) => status === 'open'));
  }

  openForm(cellId: string): void {
    this.changeForm(cellId, { opened: (this.get().forms[cellId]?.opened ?? 0) + 1, error: null });
  }

  closeForm(cellId: string): void {
    this.update({ forms: { ...this.get().forms, [cellId]: undefined } });
  }

  /** With no question, asks for a fix. False if it could not be asked; the form then says why. */
  async ask(cell: string, question: string, agent = this.agent): Promise<boolean> {
    if (this.get().forms[cell]?.busy) return false;
    this.changeForm(cell, { busy: agent !== undefined, error: null });
    if (agent === undefined) return false;
    try {
      await this.services.client.call('notebook.ask', { path: this.notebook.path(), cell, agent, question });
    } catch (error) {
      this.changeForm(cell, { busy: false, error: messageOf(error) });
      return false;
    }
    remember(LAST_AGENT, agent);
    await this.load();
    this.changeForm(cell, { busy: false });
    return true;
  }

  async answer(proposal: Proposal, answer: 'accept' | 'accept and run' | 'reject'): Promise<void> {
    const { call } = this.services.client;
    const { old_source, new_source } = rebased(proposal, this.notebook.source(proposal.cell));
    if (answer === 'reject') await call('notebook.reject', { proposal_id: proposal.id });
    else await call('notebook.accept', { proposal_id: proposal.id, old_source, new_source });
    const arrived = new_source !== null && this.notebook.source(proposal.cell) === new_source;
    if (answer === 'accept and run' && arrived) this.notebook.run(proposal.cell);
    await this.load();
  }

  async dismiss({ mission_id, cell }: Consultation): Promise<void> {
    await this.services.client.call('notebook.dismiss', { mission_id }).finally(() => this.load());
    this.closeForm(cell);
  }

  /** One whose cell is gone moves to the end for as long as it has changes to answer. */
  private placeOf({ cell, proposals }: Consultation): string | undefined {
    const ids = this.notebook.cellIds();
    if (ids.includes(cell)) return cell;
    return proposals.some(({ status }) => status === 'open') ? ids.at(-1) : undefined;
  }

  private changeForm(cellId: string, change: Partial<Form>): void {
    const { forms } = this.get();
    const form = { opened: 0, busy: false, error: null, ...forms[cellId], ...change };
    this.update({ forms: { ...forms, [cellId]: form } });
  }
}
