import type { Client, Event, Follower } from './client';
import type { Mission, Transcript } from './generated';
import { Store } from './store';
import { messageOf } from './transport';

export type Part = Transcript['parts'][number];

const PAGE_PARTS = 60;
const WINDOW_PARTS = 2 * PAGE_PARTS;

export interface ConversationState {
  /** Null until the first read. */
  mission: Mission | null;
  /** The newest parts, in order. */
  parts: Part[];
  more: boolean;
  error: string | null;
}

export function isOpenCard(part: Part): boolean {
  return part.kind === 'request' && part.request.status === 'open';
}

/** One mission's transcript, kept up to date. Hand it to `Client.follow`. */
export class Conversation extends Store<ConversationState> implements Follower {
  /** While true, old parts are dropped as new ones arrive, so that a long chat stays cheap. */
  atEnd = true;
  private cursor = 0;
  private reads = 0;
  /** Events that arrive during a read, which may or may not include them. */
  private held: Event[] | null = [];
  private paging = false;

  constructor(
    private readonly client: Client,
    readonly missionId: string
  ) {
    super({ mission: null, parts: [], more: false, error: null });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  reset(): void {
    void this.read();
  }

  receive(events: Event[]): void {
    const own = events.filter(event => 'mission_id' in event && event.mission_id === this.missionId);
    if (this.held) this.held = this.held.concat(own);
    else if (own.length) this.apply(own);
  }

  async loadEarlier(): Promise<void> {
    const first = this.get().parts[0];
    if (!first || this.paging) return;
    this.paging = true;
    try {
      const page = await this.page(first.seq);
      const { parts } = this.get();
      if (parts[0]?.seq !== first.seq) return;
      // An error of the last read stands, since events are still of no use.
      const error = this.cursor === Infinity ? this.get().error : null;
      this.update({ parts: [...page.parts, ...parts], more: page.more, error });
    } catch (error) {
      this.update({ error: messageOf(error) });
    } finally {
      this.paging = false;
    }
  }

  private page(before?: number): Promise<Transcript> {
    return this.client.call('mission.transcript', { mission_id: this.missionId, before, limit: PAGE_PARTS });
  }

  private async read(): Promise<void> {
    const read = ++this.reads;
    this.held = [];
    try {
      const { mission, parts, more, cursor } = await this.page();
      if (read !== this.reads) return;
      const held = this.held;
      this.held = null;
      this.cursor = cursor;
      this.update({ mission, parts, more, error: null });
      this.apply(held);
    } catch (error) {
      if (read !== this.reads) return;
      // With a gap before them, events are of no use until a read succeeds.
      this.held = null;
      this.cursor = Infinity;
      this.update({ error: messageOf(error) });
    }
  }

  private apply(events: Event[]): void {
    let { mission } = this.get();
    const parts = [...this.get().parts];
    const { more } = this.get();
    for (const event of events) {
      if (event.seq <= this.cursor) continue;
      if (event.type === 'mission') {
        mission = event.mission;
      } else if (event.type === 'part') {
        // The end of a turn is announced once it is committed, which can be after the next turn's start.
        const before = parts.findLastIndex(part => part.seq <= event.part.seq);
        if (parts[before]?.seq === event.part.seq) parts[before] = event.part;
        else if (before >= 0 || !more) parts.splice(before + 1, 0, event.part);
      } else if (event.type === 'delta') {
        const index = parts.findLastIndex(part => part.seq === event.part_seq);
        const part = parts[index];
        if (part && 'text' in part) parts[index] = { ...part, text: part.text + event.text };
      }
    }
    const surplus = this.surplus(parts);
    this.updateByNextFrame({ mission, parts: parts.slice(surplus), more: more || surplus > 0 });
  }

  private surplus(parts: Part[]): number {
    if (!this.atEnd || parts.length <= WINDOW_PARTS) return 0;
    const firstCard = parts.findIndex(isOpenCard);
    return Math.min(parts.length - WINDOW_PARTS, firstCard < 0 ? Infinity : firstCard);
  }
}
