import type { Client, Event, Follower } from './client';
import type { TaskAddArguments, TaskCard } from './generated';
import { Store } from './store';
import { messageOf } from './transport';

export type TaskStatus = TaskCard['status'];
/** A built-in column, or one of a project's own by its stage. */
export type LaneKey = TaskStatus | `column:${string}`;

export const stageOfLane = (key: LaneKey) => (key.startsWith('column:') ? key.slice('column:'.length) : null);
export const laneOf = (task: TaskCard): LaneKey => (task.column ? `column:${task.column}` : task.status);

/** More than can be open, so only the oldest of the ended ones are ever left out. */
export const TASKS_READ = 12_000;

export interface TasksState {
  /** By ID. Null until the first read. */
  cards: ReadonlyMap<string, TaskCard> | null;
  /** Where cards are on their way to, until the daemon has answered. */
  moving: ReadonlyMap<string, LaneKey>;
  /** Some ended tasks were left out. */
  partial: boolean;
  error: string | null;
}

/** Every task's card, kept up to date. Hand it to `Client.follow`. */
export class Tasks extends Store<TasksState> implements Follower {
  private reads = 0;
  /** Events that arrive during a read, which may or may not include them. */
  private held: Event[] | null = null;

  constructor(private readonly client: Client) {
    super({ cards: null, moving: new Map(), partial: false, error: null });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  reset(): void {
    void this.read();
  }

  receive(events: Event[]): void {
    const own = events.filter(event => event.type === 'task');
    const { cards } = this.get();
    if (this.held) this.held = this.held.concat(own);
    else if (cards && own.length) this.updateByNextFrame({ cards: applied(new Map(cards), own) });
  }

  async add(draft: TaskAddArguments): Promise<TaskCard> {
    const task = await this.client.call('task.add', draft);
    this.updateByNextFrame(this.including(task));
    return task;
  }

  /** Shows them there at once, and moves them in turn. A refusal puts back that one and those after it. */
  async move(tasks: TaskCard[], to: LaneKey): Promise<void> {
    const column = stageOfLane(to);
    const where = column ? { column } : { status: to as TaskStatus };
    const without = (settled: TaskCard[]) => {
      const moving = new Map(this.get().moving);
      for (const { id } of settled) moving.delete(id);
      return moving;
    };
    this.update({ moving: new Map([...this.get().moving, ...tasks.map(({ id }) => [id, to] as const)]) });
    for (const [index, task] of tasks.entries()) {
      try {
        // Someone else may have dealt with it while it waited for its turn.
        const stands = index === 0 || this.get().cards?.get(task.id)?.status === task.status;
        const moved = stands && (await this.client.call('task.move', { task_id: task.id, ...where }));
        this.updateByNextFrame({ ...(moved && this.including(moved)), moving: without([task]) });
      } catch (error) {
        this.update({ moving: without(tasks.slice(index)) });
        throw error;
      }
    }
  }

  /** An answer and the events travel apart, so either can come first. */
  private including(task: TaskCard): Partial<TasksState> {
    const { cards } = this.get();
    const known = cards?.get(task.id);
    if (!cards || (known && Date.parse(known.updated_at) >= Date.parse(task.updated_at))) return {};
    return { cards: new Map(cards).set(task.id, task) };
  }

  private async read(): Promise<void> {
    const read = ++this.reads;
    this.held = [];
    const listed = await this.client.call('task.list', { limit: TASKS_READ }).catch(messageOf);
    if (read !== this.reads) return;
    const held = this.held;
    this.held = null;
    if (typeof listed === 'string') {
      this.update({ error: listed });
      return;
    }
    const cards = applied(new Map(listed.map(task => [task.id, task])), held);
    this.update({ cards, partial: listed.length === TASKS_READ, error: null });
  }
}

function applied(cards: Map<string, TaskCard>, events: Event[]): Map<string, TaskCard> {
  for (const event of events) {
    if (event.type !== 'task') continue;
    if (event.task) cards.set(event.task_id, event.task);
    else cards.delete(event.task_id);
  }
  return cards;
}
