/** Operations and events over a widget's custom messages. The kernel's side is notebook/bridge.py. */
import { Store } from '../api/store';
import type { Transport } from '../api/transport';

/** Jupyter drops the kernel's whole connection at a message of 10 MiB. */
const BODY_BYTES = 8_000_000;
const TOO_LARGE = 'A request through the kernel has 8 MB at most. Name large files by their path instead.';
const PATIENCE_MS = 1500;

type Message = { id: string } & (
  | { kind: 'taken' | 'lapsed' | 'lost' }
  | { kind: 'answer'; status: number }
  | { kind: 'events'; after: number | null; cursor: number }
);
type Listener = (message: Message, buffers: DataView<ArrayBuffer>[]) => void;

/** The part of anywidget's model that carries messages. */
export interface Channel {
  send(content: object, callbacks?: undefined, buffers?: ArrayBuffer[]): void;
  on(event: 'msg:custom', listener: Listener): void;
  off(event: 'msg:custom', listener: Listener): void;
}

/** One for each view. Every view of a widget hears all its messages, and picks its own by their IDs. */
export class KernelTransport implements Transport {
  /** Whether the kernel leaves a request unread, as it does while a cell runs. */
  readonly kernel = new Store({ busy: false });
  private readonly listeners = new Map<string, Listener>();
  private readonly unread = new Set<string>();
  private readonly streams = new Set<string>();
  // crypto.randomUUID is absent from a page served over plain HTTP.
  private readonly name = crypto.getRandomValues(new Uint32Array(2)).join('-');
  private count = 0;
  private closed = false;

  constructor(private readonly channel: Channel) {
    channel.on('msg:custom', this.receive);
  }

  post(path: string, body: string): Promise<Response> {
    const bytes = new TextEncoder().encode(body);
    if (bytes.length > BODY_BYTES) {
      return Promise.resolve(
        Response.json({ error: { code: 'quota', message: TOO_LARGE } }, { status: 429 })
      );
    }
    return new Promise(resolve => {
      const id = this.expect((message, [answer]) => {
        if (message.kind !== 'answer') return;
        this.listeners.delete(id);
        resolve(new Response(answer, { status: message.status }));
      });
      this.request({ kind: 'call', id, path }, [bytes.buffer]);
    });
  }

  /** Has only what `Client` uses of a WebSocket. */
  openSocket(path: string): WebSocket {
    const given = new URLSearchParams(path.split('?')[1]).get('after');
    let after = given === null ? null : Number(given);
    const socket = {
      onmessage: null as ((message: { data: string }) => void) | null,
      onclose: null as (() => void) | null,
      close: () => this.stop(id)
    };
    const id = this.expect((message, [batch]) => {
      if (message.kind === 'lapsed') {
        this.request({ kind: 'listen', id, after });
      } else if (message.kind === 'events' && message.after === after) {
        after = message.cursor;
        socket.onmessage?.({ data: new TextDecoder().decode(batch) });
      } else {
        // The daemon is gone, or a batch was dropped on the way. The client starts again from its cursor.
        socket.onclose?.();
      }
    });
    this.streams.add(id);
    this.request({ kind: 'listen', id, after });
    return socket as unknown as WebSocket;
  }

  /** From now on nothing is sent or answered, which also ends the client's attempts to reconnect. */
  close(): void {
    for (const id of this.streams) this.stop(id);
    this.closed = true;
    this.channel.off('msg:custom', this.receive);
  }

  private expect(listener: Listener): string {
    const id = `${this.name}-${++this.count}`;
    this.listeners.set(id, listener);
    return id;
  }

  private request(content: { id: string; [more: string]: unknown }, buffers?: ArrayBuffer[]): void {
    this.unread.add(content.id);
    setTimeout(() => {
      if (this.unread.has(content.id)) this.kernel.update({ busy: true });
    }, PATIENCE_MS);
    this.send(content, buffers);
  }

  private stop(id: string): void {
    this.listeners.delete(id);
    if (this.streams.delete(id)) this.send({ kind: 'stop', id });
  }

  private send(content: object, buffers?: ArrayBuffer[]): void {
    try {
      if (!this.closed) this.channel.send(content, undefined, buffers);
    } catch {
      // The kernel is gone. The request stays unread, and the view says so.
    }
  }

  private readonly receive: Listener = (message, buffers) => {
    if (message.kind !== 'taken') {
      this.listeners.get(message.id)?.(message, buffers);
    } else if (this.unread.delete(message.id) && this.kernel.get().busy) {
      this.kernel.update({ busy: false });
    }
  };
}
