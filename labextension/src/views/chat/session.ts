import { Conversation, type Part } from '../../api/conversation';
import type { Attachment, Mission, Request } from '../../api/generated';
import { Store, type Unsubscribe } from '../../api/store';
import { messageOf } from '../../api/transport';
import { codeBlocks } from '../markdown/blocks';
import type { Services } from '../services';
import { type Draft, loadDraft, rememberIfQueued, saveDraft, takeQueued } from './drafts';
import { chooseFiles, readAttachment } from './files';

export interface ChatTarget {
  agent: string;
  /** Null for a conversation that has not started. */
  missionId: string | null;
}

/** An empty string is the backend's default. */
export interface ModelChoice {
  model: string;
  thinking: string;
}

/** The parts of a chat that a command can lead to. Each is marked with `data-control`. */
export type Control = 'card' | 'conversations' | 'model' | 'usage';

interface ChatState extends ChatTarget, Draft {
  conversation: Conversation | null;
  /** What a conversation that has not started will use in place of the agent's own model. */
  choice: ModelChoice | null;
  sending: boolean;
  sendError: string | null;
  /** Goes up with each message sent. */
  sent: number;
  wantsFocus: boolean;
  wantedControl: Control | null;
}

/** One open chat and all that can be done in it, whether by a button or by a Lab command. */
export class ChatSession extends Store<ChatState> {
  private unfollow: Unsubscribe | undefined;

  constructor(
    private readonly services: Services,
    target: ChatTarget
  ) {
    super({
      ...target,
      text: '',
      attachments: [],
      conversation: null,
      choice: null,
      sending: false,
      sendError: null,
      sent: 0,
      wantsFocus: false,
      wantedControl: null
    });
    this.open(target.missionId);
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
    const conversation = missionId ? new Conversation(this.services.client, missionId) : null;
    this.unfollow?.();
    this.unfollow = conversation ? this.services.client.follow(conversation) : undefined;
    this.update({
      missionId,
      conversation,
      choice: null,
      sendError: null,
      ...loadDraft(this.draftKey(missionId))
    });
  }

  dispose(): void {
    this.unfollow?.();
  }

  focus(): void {
    this.update({ wantsFocus: true });
  }

  goTo(control: Control): void {
    this.update({ wantedControl: control });
  }

  startNew(): void {
    this.open(null);
    this.focus();
  }

  edit(change: Partial<Draft>): void {
    const { text, attachments, missionId } = { ...this.get(), ...change };
    saveDraft(this.draftKey(missionId), { text, attachments });
    this.update({ text, attachments });
  }

  async attachFiles(files?: File[]): Promise<void> {
    this.attach(await Promise.all((files ?? (await chooseFiles())).map(readAttachment)));
  }

  attachActiveCell(): void {
    this.attach(this.services.host.notebook?.activeCell() ?? []);
  }

  /** The draft is cleared only once the daemon has accepted it. */
  async send({ interrupt = false } = {}): Promise<void> {
    const before = this.get();
    if (before.sending || (!before.text.trim() && !before.attachments.length)) return;
    this.update({ sending: true, sendError: null });
    try {
      const missionId = await this.deliver(before, interrupt);
      const key = this.draftKey(before.missionId);
      const rest = withoutSent(loadDraft(key), before);
      saveDraft(key, { text: '', attachments: [] });
      saveDraft(this.draftKey(missionId), rest);
      if (this.get().missionId === missionId) this.update(rest);
      else if (this.get().missionId === before.missionId) this.open(missionId);
      this.update({ sending: false, sent: before.sent + 1 });
    } catch (error) {
      this.update({ sending: false, sendError: messageOf(error) });
    }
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
  async withdraw(turn = this.mission?.queued.at(-1)?.turn): Promise<void> {
    const { missionId } = this.get();
    if (!missionId || turn === undefined) return;
    this.focus();
    const { text } = await this.services.client.call('mission.withdraw', { mission_id: missionId, turn });
    const withdrawn = takeQueued(missionId, turn) ?? { text, attachments: [] };
    const typed = loadDraft(missionId);
    const both = {
      text: [typed.text, withdrawn.text].filter(Boolean).join('\n\n'),
      attachments: [...typed.attachments, ...withdrawn.attachments]
    };
    saveDraft(missionId, both);
    if (this.get().missionId === missionId) this.update(both);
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

  private async deliver(state: ChatState, interrupt: boolean): Promise<string> {
    const { agent, missionId, attachments, choice } = state;
    const { call } = this.services.client;
    const text = state.text.trim();
    if (missionId) {
      const accepted = await call('mission.send', { mission_id: missionId, text, attachments, interrupt });
      rememberIfQueued(accepted, state);
      return missionId;
    }
    return (await call('mission.spawn', { agent, prompt: text, attachments, origin: 'chat', ...choice })).id;
  }

  private attach(attachments: Attachment[]): void {
    this.edit({ attachments: [...this.get().attachments, ...attachments] });
    this.focus();
  }

  private draftKey(missionId: string | null): string {
    return missionId ?? `new:${this.get().agent}`;
  }
}

/** What the user added while the message was on its way. */
function withoutSent(draft: Draft, sent: Draft): Draft {
  return {
    text: draft.text.startsWith(sent.text) ? draft.text.slice(sent.text.length) : draft.text,
    attachments: draft.attachments.filter(attachment => !sent.attachments.includes(attachment))
  };
}

export async function stopEverything({ client, host }: Services, agent?: string): Promise<void> {
  const confirmed = await host.confirm({
    title: agent ? `Stop everything that ${agent} is doing?` : 'Stop every agent?',
    body: 'Running turns and their processes end, and queued messages are not sent. Nothing is deleted.',
    action: 'Stop everything'
  });
  if (confirmed) await client.call('mission.stop_all', { agent });
}
