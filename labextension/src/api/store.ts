export type Unsubscribe = () => void;

/** A stream of changes is drawn at every other frame, which looks the same and costs half. */
const REST_MS = 20;

/** An immutable value that views and commands can watch. */
export class Store<T extends object> {
  private readonly listeners = new Set<() => void>();
  /** From asking for a frame until the rest after it is over. */
  private drawing = false;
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
    if (!this.drawing) this.draw();
  }

  private draw(): void {
    this.drawing = true;
    requestAnimationFrame(() => {
      this.untold = false;
      setTimeout(() => {
        this.drawing = false;
        if (this.untold) this.draw();
      }, REST_MS);
      this.notify();
    });
  }

  private notify(): void {
    for (const listener of [...this.listeners]) listener();
  }
}
