export type Unsubscribe = () => void;

/** An immutable value that views and commands can watch. */
export class Store<T extends object> {
  private readonly listeners = new Set<() => void>();
  private frame: number | null = null;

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

  /** Changes the value now, and tells the listeners once, before the next paint. */
  updateByNextFrame(change: Partial<T>): void {
    this.current = { ...this.current, ...change };
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.notify();
    });
  }

  private notify(): void {
    for (const listener of [...this.listeners]) listener();
  }
}
