import { isRunning } from '../../api/catalogue';
import type { Unsubscribe } from '../../api/store';
import { messageOf } from '../../api/transport';
import { type Draft, joinDrafts, loadDraft, NO_DRAFT, saveDraft, withoutSent } from '../chat/drafts';
import { ChatSession } from '../chat/session';
import { BLANK, Writing, type WritingState } from '../chat/writing';
import type { Services } from '../services';

/** As many as a template holds. */
export const MOST_AGENTS = 12;

/** All it takes to show a Multichat again. */
export interface MultichatTarget {
  agents: string[];
  /** By agent, for those that have had a message. */
  missionIds: Record<string, string>;
}

export interface Unsent extends Draft {
  error: string;
}

export type Control = 'agents' | 'templates';

interface MultichatState extends WritingState {
  columns: ChatSession[];
  /** By agent: what the others received and it did not. */
  unsent: Partial<Record<string, Unsent>>;
  wantedControl: Control | null;
}

function endsWith({ text, attachments }: Draft, last: Draft): boolean {
  const hasText = !last.text || `\n\n${text}`.endsWith(`\n\n${last.text}`);
  return hasText && last.attachments.every(each => attachments.includes(each));
}

/** Several chats with one message box, and all that can be done in them by a button or by a Lab command. */
export class MultichatSession extends Writing<MultichatState> {
  /** The column that was used last, on which a single chat's commands act. */
  active: ChatSession | null = null;
  private readonly stopFollowing: Unsubscribe;

  constructor(
    services: Services,
    target: MultichatTarget,
    /** Its unsent text is kept under this name. */
    protected readonly draftKey: string
  ) {
    super(services, { ...BLANK, ...loadDraft(draftKey), columns: [], unsent: {}, wantedControl: null });
    this.show(target);
    this.stopFollowing = services.catalogue.onRename((from, to) => this.renamed(from, to));
  }

  get target(): MultichatTarget {
    const targets = this.get().columns.map(column => column.target);
    return {
      agents: targets.map(({ agent }) => agent),
      missionIds: Object.fromEntries(
        targets.flatMap(({ agent, missionId }) => (missionId ? [[agent, missionId]] : []))
      )
    };
  }

  get running(): ChatSession[] {
    return this.get().columns.filter(column => isRunning(column.mission));
  }

  /** Columns that stay keep their place in the conversation. A mission whose column goes is not stopped. */
  show({ agents, missionIds }: MultichatTarget): void {
    const before = this.get().columns;
    const ids = new Map(Object.entries(missionIds));
    const columns = [...new Set(agents)].slice(0, MOST_AGENTS).map(agent => {
      const missionId = ids.get(agent) ?? null;
      const kept = before.find(({ target }) => target.agent === agent && target.missionId === missionId);
      return kept ?? this.column(agent, missionId);
    });
    for (const column of before) if (!columns.includes(column)) column.dispose();
    if (this.active && !columns.includes(this.active)) this.active = null;
    const unsent = Object.fromEntries(
      agents.map(agent => {
        const draft = loadDraft(this.unsentKey(agent));
        const error = this.get().unsent[agent]?.error ?? '';
        return [agent, draft.text || draft.attachments.length ? { ...draft, error } : undefined];
      })
    );
    this.update({ columns, unsent, sendError: null });
  }

  choose(agents: string[]): void {
    this.show({ ...this.target, agents });
  }

  startNew(agents = this.target.agents): void {
    this.show({ agents, missionIds: {} });
    this.focus();
  }

  goTo(control: Control): void {
    this.update({ wantedControl: control });
  }

  /** If no agent accepts the message it stays in the box; otherwise in the columns of those that did not. */
  async send({ interrupt = false } = {}): Promise<void> {
    const { columns, text, attachments } = this.get();
    if (!this.canSend) return;
    if (!columns.length) {
      this.update({ sendError: 'Choose at least one agent.' });
      return;
    }
    const draft = { text, attachments };
    this.update({ sending: true, sendError: null });
    const errors = await Promise.all(
      columns.map(column => column.post(draft, interrupt).then(() => null, messageOf))
    );
    if (errors.every(error => error !== null)) {
      this.update({ sending: false, sendError: [...new Set(errors)].join(' ') });
      return;
    }
    columns.forEach(({ target: { agent } }, index) => {
      const error = errors[index];
      if (error) this.keep(agent, { ...joinDrafts(this.get().unsent[agent] ?? NO_DRAFT, draft), error });
    });
    this.edit(withoutSent(this.get(), draft));
    this.update({ sending: false });
  }

  async resend(column: ChatSession): Promise<void> {
    const { agent } = column.target;
    const unsent = this.get().unsent[agent];
    if (!unsent || this.get().sending) return;
    this.update({ sending: true });
    const error = await column.post(unsent).then(() => null, messageOf);
    this.keep(agent, error === null ? undefined : { ...unsent, error });
    this.update({ sending: false });
  }

  discard(column: ChatSession): void {
    this.keep(column.target.agent, undefined);
  }

  async stop(): Promise<void> {
    await Promise.all(this.running.map(column => column.stop()));
  }

  /** Takes a queued message back into the box: one column's, or by default each column's last. */
  async withdraw(turn?: number, column?: ChatSession): Promise<void> {
    this.focus();
    for (const each of column ? [column] : this.get().columns) {
      const withdrawn = await each.takeBack(turn);
      const { text, attachments } = this.get();
      // The same message waits in several columns, and should come back once.
      if (withdrawn && !endsWith({ text, attachments }, withdrawn))
        this.edit(joinDrafts({ text, attachments }, withdrawn));
    }
  }

  async saveTemplate(name: string): Promise<boolean> {
    const { client, host, catalogue } = this.services;
    const replace = catalogue
      .get()
      .templates.some(each => each.name.toLowerCase() === name.trim().toLowerCase());
    const confirmation = {
      title: `Replace ${name}?`,
      body: 'A template has this name already.',
      action: 'Replace'
    };
    if (replace && !(await host.confirm(confirmation))) return false;
    await client.call('multichat.save', { name, agents: this.target.agents, replace });
    return true;
  }

  dispose(): void {
    this.stopFollowing();
    for (const column of this.get().columns) column.dispose();
  }

  private column(agent: string, missionId: string | null): ChatSession {
    const column = new ChatSession(this.services, { agent, missionId });
    // Whoever watches the Multichat learns of each mission as it starts.
    column.subscribe(() => this.update({}));
    return column;
  }

  /** Its column follows by itself. */
  private renamed(from: string, to: string): void {
    const unsent = this.get().unsent[from];
    if (!unsent) return;
    this.keep(from, undefined);
    this.keep(to, unsent);
  }

  private keep(agent: string, unsent: Unsent | undefined): void {
    saveDraft(this.unsentKey(agent), unsent ?? NO_DRAFT);
    this.update({ unsent: { ...this.get().unsent, [agent]: unsent } });
  }

  private unsentKey(agent: string): string {
    return `${this.draftKey}:${agent}`;
  }
}

export async function deleteTemplate({ client, host }: Services, name: string): Promise<void> {
  const body = 'Its agents and their conversations stay.';
  if (await host.confirm({ title: `Delete the template ${name}?`, body, action: 'Delete' })) {
    await client.call('multichat.delete', { name });
  }
}
