export type Unsubscribe = () => void;

/** A stream of changes is drawn at every other frame, which looks the same and costs half. */
const REST_MS = 20;

/** An immutable value that views and commands can watch. */
export class Store<T extends object> {
  private readonly listeners = new Set<() => void>();
  private frame: number | null = null;
  private resting = false;
  private untold = false;

  constructor(private current: T) {}

  readonly get = (): T => this.current;

  readonly subscribe = (listener: () => void): Unsubscribe => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  update(change: Partial<T>): void {
    this.current = { ...this.current, ...change };
    this.notify();
  }

  /** Changes the value now, and tells the listeners once, before a paint: the next, or the one after. */
  updateByNextFrame(change: Partial<T>): void {
    this.current = { ...this.current, ...change };
    this.untold = true;
    this.frame ??= this.resting ? null : requestAnimationFrame(this.drawFrame);
  }

  private readonly drawFrame = (): void => {
    this.frame = null;
    this.untold = false;
    this.resting = true;
    setTimeout(() => {
      this.resting = false;
      if (this.untold) this.frame = requestAnimationFrame(this.drawFrame);
    }, REST_MS);
    this.notify();
  };

  private notify(): void {
    for (const listener of [...this.listeners]) listener();
  }
}
