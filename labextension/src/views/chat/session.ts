import { Conversation, type Part } from '../../api/conversation';
import type { Mission, Request } from '../../api/generated';
import type { Unsubscribe } from '../../api/store';
import { messageOf } from '../../api/transport';
import { Unsaved } from '../common/unsaved';
import { codeBlocks } from '../markdown/blocks';
import type { Services } from '../services';
import {
  type Draft,
  joinDrafts,
  loadDraft,
  NO_DRAFT,
  rememberIfQueued,
  saveDraft,
  takeQueued,
  withoutSent
} from './drafts';
import { exportMission } from './export';
import { BLANK, Writing, type WritingState } from './writing';

export interface ChatTarget {
  agent: string;
  /** Null for a conversation that has not started. */
  missionId: string | null;
}

export function isSameChat(a: ChatTarget, b: ChatTarget): boolean {
  return a.agent === b.agent && a.missionId === b.missionId;
}

/** An empty string is the backend's default. */
export interface ModelChoice {
  model: string;
  thinking: string;
}

/** The parts of a chat that a command can lead to. Each is marked with `data-control`. */
export type Control = 'card' | 'conversations' | 'model' | 'usage';

/** What is beside the chat: its mission's prompt, or how that differs from the agent's present one. */
export type Pane = 'injections' | 'changes' | null;

interface ChatState extends ChatTarget, WritingState {
  conversation: Conversation | null;
  /** What a conversation that has not started will use in place of the agent's own model. */
  choice: ModelChoice | null;
  /** Goes up with each message sent. */
  sent: number;
  wantedControl: Control | null;
  pane: Pane;
  /** The next message goes on in a new mission. */
  renewing: boolean;
}

/** One open chat and all that can be done in it, whether by a button or by a Lab command. */
export class ChatSession extends Writing<ChatState> {
  readonly unsavedInPane = new Unsaved();
  private unfollow: Unsubscribe | undefined;
  private readonly stopFollowingName: Unsubscribe;
  private disposed = false;

  constructor(services: Services, target: ChatTarget) {
    super(services, {
      ...target,
      ...BLANK,
      conversation: null,
      choice: null,
      sent: 0,
      wantedControl: null,
      pane: null,
      renewing: false
    });
    this.open(target.missionId);
    this.stopFollowingName = services.catalogue.onRename((from, to) => this.renamed(from, to));
  }

  get target(): ChatTarget {
    const { agent, missionId } = this.get();
    return { agent, missionId };
  }

  get mission(): Mission | null {
    return this.get().conversation?.get().mission ?? null;
  }

  get openCard(): Request | undefined {
    return this.parts
      .flatMap(part => (part.kind === 'request' ? [part.request] : []))
      .find(card => card.status === 'open');
  }

  /** The newest code block in the agent's answers. */
  get lastCode(): string | undefined {
    return this.parts.flatMap(part => (part.kind === 'text' ? codeBlocks(part.text) : [])).at(-1);
  }

  private get parts(): Part[] {
    return this.get().conversation?.get().parts ?? [];
  }

  open(missionId: string | null): void {
    // A message can be accepted after its chat was closed.
    if (this.disposed) return;
    const conversation = missionId ? new Conversation(this.services.client, missionId) : null;
    this.unfollow?.();
    this.unfollow = conversation ? this.services.client.follow(conversation) : undefined;
    this.update({
      missionId,
      conversation,
      choice: null,
      renewing: false,
      pane: this.get().pane && 'injections',
      sendError: null,
      ...loadDraft(this.keyOf(missionId))
    });
  }

  dispose(): void {
    this.disposed = true;
    this.stopFollowingName();
    this.unfollow?.();
  }

  goTo(control: Control): void {
    this.update({ wantedControl: control });
  }

  /** A draft is kept, but an edit in the pane would be lost. */
  mayLeave(): Promise<boolean> {
    return this.unsavedInPane.mayLeave(this.services.host);
  }

  async show(pane: Pane): Promise<void> {
    if (await this.mayLeave()) this.update({ pane });
  }

  togglePane(): Promise<void> {
    return this.show(this.get().pane ? null : 'injections');
  }

  renew(renewing: boolean): void {
    this.update({ renewing });
    this.focus();
  }

  startNew(): void {
    this.open(null);
    this.focus();
  }

  /** The draft is cleared only once the daemon has accepted it. */
  async send({ interrupt = false } = {}): Promise<void> {
    const before = this.get();
    if (!this.canSend) return;
    this.update({ sending: true, sendError: null });
    try {
      const missionId = await this.deliver(before, interrupt);
      const key = this.keyOf(before.missionId);
      const kept = loadDraft(key);
      const typed = !this.disposed && this.get().missionId === before.missionId ? this.get() : kept;
      const rest = withoutSent(typed, before);
      // Another view of this chat keeps its own draft under the same key.
      const isOwn = kept.text === typed.text && kept.attachments === typed.attachments;
      if (isOwn) saveDraft(key, NO_DRAFT);
      if (isOwn || missionId !== before.missionId) saveDraft(this.keyOf(missionId), rest);
      if (this.get().missionId === missionId) this.update(rest);
      else if (this.get().missionId === before.missionId) this.open(missionId);
      this.update({ sending: false, sent: before.sent + 1 });
    } catch (error) {
      this.update({ sending: false, sendError: messageOf(error) });
    }
  }

  /** Sends a message that was written elsewhere, and leaves this chat's own draft alone. */
  async post({ text, attachments }: Draft, interrupt = false): Promise<void> {
    const before = this.get();
    const missionId = await this.deliver({ ...before, text, attachments }, interrupt);
    if (missionId !== before.missionId) this.open(missionId);
    this.update({ sent: before.sent + 1 });
  }

  async choose(choice: ModelChoice): Promise<void> {
    const { missionId } = this.get();
    if (missionId) await this.services.client.call('mission.configure', { mission_id: missionId, ...choice });
    else this.update({ choice });
  }

  async stop(): Promise<void> {
    const { missionId } = this.get();
    if (missionId) await this.services.client.call('mission.stop', { mission_id: missionId });
  }

  /** Takes a queued message, by default the last, back into the message box. */
  async withdraw(turn?: number): Promise<void> {
    const { missionId } = this.get();
    this.focus();
    const withdrawn = await this.takeBack(turn);
    if (!missionId || !withdrawn) return;
    const both = joinDrafts(loadDraft(missionId), withdrawn);
    saveDraft(missionId, both);
    if (this.get().missionId === missionId) this.update(both);
  }

  async takeBack(turn = this.mission?.queued.at(-1)?.turn): Promise<Draft | null> {
    const { missionId } = this.get();
    if (!missionId || turn === undefined) return null;
    const { text } = await this.services.client.call('mission.withdraw', { mission_id: missionId, turn });
    return takeQueued(missionId, turn) ?? { text, attachments: [] };
  }

  async kill(): Promise<void> {
    const { missionId } = this.get();
    const confirmation = {
      title: "Kill the agent's processes?",
      body: 'This ends the agent and everything it started, including background jobs. The conversation is kept.',
      action: 'Kill'
    };
    if (missionId && (await this.services.host.confirm(confirmation))) {
      await this.services.client.call('mission.kill', { mission_id: missionId });
    }
  }

  async close(): Promise<void> {
    const { missionId } = this.get();
    if (missionId) await this.services.client.call('mission.close', { mission_id: missionId });
  }

  async copyId(): Promise<void> {
    await this.services.host.copy(this.get().missionId ?? '');
  }

  async export(): Promise<void> {
    const { missionId } = this.get();
    if (missionId) await exportMission(this.services.client, missionId);
  }

  protected get draftKey(): string {
    return this.keyOf(this.get().missionId);
  }

  private async deliver(state: ChatState, interrupt: boolean): Promise<string> {
    const { agent, missionId, attachments, choice } = state;
    const { call } = this.services.client;
    const text = state.text.trim();
    if (missionId && state.renewing) {
      if (interrupt) await this.stop();
      return (await call('mission.renew', { mission_id: missionId, text, attachments })).id;
    }
    if (missionId) {
      const accepted = await call('mission.send', { mission_id: missionId, text, attachments, interrupt });
      rememberIfQueued(accepted, state);
      return missionId;
    }
    return (await call('mission.spawn', { agent, prompt: text, attachments, origin: 'chat', ...choice })).id;
  }

  private renamed(from: string, agent: string): void {
    const { mission } = this;
    if (mission?.agent === from) this.get().conversation?.update({ mission: { ...mission, agent } });
    if (this.get().agent !== from) return;
    const [before, draft] = [this.keyOf(null), loadDraft(this.keyOf(null))];
    this.update({ agent });
    // Another chat with this agent may have moved it already.
    if (!draft.text && !draft.attachments.length) return;
    saveDraft(this.keyOf(null), draft);
    saveDraft(before, NO_DRAFT);
  }

  private keyOf(missionId: string | null): string {
    return missionId ?? `new:${this.get().agent}`;
  }
}

export async function stopEverything({ client, host }: Services, agent?: string): Promise<void> {
  const confirmed = await host.confirm({
    title: agent ? `Stop everything that ${agent} is doing?` : 'Stop every agent?',
    body: 'Running turns and their processes end, and queued messages are not sent. Nothing is deleted.',
    action: 'Stop everything'
  });
  if (confirmed) await client.call('mission.stop_all', { agent });
}
