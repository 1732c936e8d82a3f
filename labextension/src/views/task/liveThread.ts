import type { Client, Event, Follower } from '../../api/client';
import type { Request, Thread } from '../../api/generated';
import { Store } from '../../api/store';
import { ApiError, messageOf } from '../../api/transport';

interface LiveThreadState {
  /** Null until the first read. It stays when a later one fails. */
  thread: Thread | null;
  /** The cards that its missions wait on. */
  requests: Request[];
  error: string | null;
  gone: boolean;
}

/** One task's thread, kept up to date. Hand it to `Client.follow`. */
export class LiveThread extends Store<LiveThreadState> implements Follower {
  private reading = false;
  private stale = false;

  constructor(
    private readonly client: Client,
    private readonly taskId: string
  ) {
    super({ thread: null, requests: [], error: null, gone: false });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  reset(): void {
    this.stale = true;
    if (!this.reading) void this.catchUp();
  }

  receive(events: Event[]): void {
    const { thread } = this.get();
    const family = thread && [thread.task, ...thread.steps].map(each => each.id);
    // Before the first answer, it is not known which card a step's ID belongs to.
    const concerns = (id: string | null) => id !== null && (family?.includes(id) ?? this.reading);
    const changed = events.some(
      event =>
        (event.type === 'task' && concerns(event.task_id)) ||
        (event.type === 'mission' && concerns(event.mission.task_id))
    );
    if (changed) this.reset();
  }

  /** One read at a time, so that a busy task neither floods the server nor outruns every answer. */
  private async catchUp(): Promise<void> {
    this.reading = true;
    while (this.stale) {
      this.stale = false;
      await this.read().catch((error: unknown) =>
        this.update({
          error: messageOf(error),
          gone: error instanceof ApiError && error.code === 'not_found'
        })
      );
    }
    this.reading = false;
  }

  private async read(): Promise<void> {
    const { call } = this.client;
    const thread = await call('task.thread', { task_id: this.taskId });
    this.update({ thread, error: null, gone: false });
    const waiting = thread.missions.filter(mission => mission.open_requests > 0);
    const requests = await Promise.all(waiting.map(({ id }) => call('request.list', { mission_id: id })));
    this.update({ requests: requests.flat() });
  }
}
