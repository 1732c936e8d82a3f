import type { EventBatch } from './generated';
import { Store, type Unsubscribe } from './store';
import { ApiError, type Call, caller, type Transport } from './transport';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
/** The server sends a batch, if only an empty one, every 45 seconds. */
const LONGEST_SILENCE_MS = 60_000;
/** The server closes a Hub visitor's socket now and then, to check their login. Nothing is wrong. */
const SIGN_IN_AGAIN = 4000;

export type Event = EventBatch['events'][number];

export interface Link {
  state: 'connecting' | 'live' | 'lost' | 'unavailable';
  /** Why the server will not serve, when it says. */
  reason: string | null;
}

export interface Follower {
  /** Read everything afresh: this is the start, or events were missed. */
  reset(): void;
  receive(events: Event[]): void;
  /** Its last read failed, so the events that it missed are not enough to catch up. */
  readonly failed: boolean;
}

function survives(action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    reportError(error);
    return false;
  }
}

/** Calls operations, and keeps one event stream open for everything on the page. */
export class Client {
  readonly call: Call;
  readonly link = new Store<Link>({ state: 'connecting', reason: null });
  private readonly followers = new Set<Follower>();
  private cursor: number | null = null;
  private started = false;
  private retryMs = FIRST_RETRY_MS;

  constructor(private readonly transport: Transport) {
    this.call = caller(transport);
  }

  /** `reset` is called only once events flow, so that nothing falls between a read and the stream. */
  follow(follower: Follower): Unsubscribe {
    this.followers.add(follower);
    if (this.cursor !== null) follower.reset();
    if (!this.started) {
      this.started = true;
      this.connect();
    }
    return () => this.followers.delete(follower);
  }

  private connect(): void {
    const after = this.cursor === null ? '' : `?after=${this.cursor}`;
    const socket = this.transport.openSocket(`timon/api/events${after}`);
    const giveUp = (closed?: CloseEvent) => {
      clearTimeout(silence);
      socket.onmessage = socket.onclose = null;
      socket.close();
      if (closed?.code === SIGN_IN_AGAIN) this.connect();
      else void this.reconnect();
    };
    // A connection that died while the computer slept is never reported closed.
    let silence = setTimeout(giveUp, LONGEST_SILENCE_MS);
    socket.onmessage = (message: MessageEvent<string>) => {
      clearTimeout(silence);
      silence = setTimeout(giveUp, LONGEST_SILENCE_MS);
      this.deliver(JSON.parse(message.data) as EventBatch);
    };
    socket.onclose = giveUp;
  }

  private deliver(batch: EventBatch): void {
    this.cursor = batch.cursor;
    this.retryMs = FIRST_RETRY_MS;
    const wasDown = this.link.get().state !== 'live';
    for (const follower of [...this.followers]) {
      const afresh = batch.reset || (wasDown && follower.failed);
      // One that throws has lost the rest of the batch, so it reads afresh. The others lose nothing.
      if (afresh || !survives(() => follower.receive(batch.events))) survives(() => follower.reset());
    }
    if (wasDown) this.link.update({ state: 'live', reason: null });
  }

  private async reconnect(): Promise<void> {
    // A WebSocket that fails does not say why, and an operation does.
    const failure: unknown = await this.call('whoami', {}).catch((error: unknown) => error);
    if (failure instanceof ApiError && failure.code !== 'unreachable') {
      this.link.update({ state: 'unavailable', reason: failure.message });
    } else {
      this.link.update({ state: 'lost', reason: null });
    }
    setTimeout(() => this.connect(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, LONGEST_RETRY_MS);
  }
}
