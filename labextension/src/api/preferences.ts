import type { Client, Event, Follower } from './client';
import { Store } from './store';
import { messageOf } from './transport';

interface PreferenceState {
  loaded: boolean;
  /** Null if it is not set. */
  value: unknown;
}

/** One of the account's preferences, kept up to date. A change shows at once, and is stored in its turn. */
export class Preference extends Store<PreferenceState> implements Follower {
  failed = false;
  /** Counts reads and changes: the answer to a read is stale once there is a later one of either. */
  private latest = 0;
  private unsent = false;
  private sending: Promise<void> | null = null;

  constructor(
    private readonly client: Client,
    private readonly key: string,
    private readonly reportError: (message: string) => void
  ) {
    super({ loaded: false, value: null });
  }

  reset(): void {
    if (this.sending) return;
    const read = ++this.latest;
    this.client.call('preference.get', { key: this.key }).then(
      ({ value }) => {
        if (read !== this.latest) return;
        this.failed = false;
        const same = this.get().loaded && JSON.stringify(value) === JSON.stringify(this.get().value);
        if (!same) this.update({ loaded: true, value });
      },
      () => {
        this.failed = true;
        this.update({ loaded: true });
      }
    );
  }

  receive(events: Event[]): void {
    if (events.some(each => each.type === 'changed' && each.topic === 'preferences')) this.reset();
  }

  set(value: unknown): void {
    if (this.failed) {
      // It would replace what could not be read.
      this.reportError('Your preferences could not be read, so this was not changed. Try again.');
      this.reset();
      return;
    }
    this.latest++;
    this.unsent = true;
    this.update({ loaded: true, value });
    this.sending ??= this.send();
  }

  /** One call at a time, so that the last change is the one that stays. */
  private async send(): Promise<void> {
    while (this.unsent) {
      this.unsent = false;
      await this.client
        .call('preference.set', { key: this.key, value: this.get().value })
        .catch((error: unknown) => this.reportError(`Your choice was not saved. ${messageOf(error)}`));
    }
    this.sending = null;
    this.reset();
  }
}
