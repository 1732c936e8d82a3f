import { isRunning } from './catalogue';
import type { Client, Event, Follower } from './client';
import type { Activity } from './generated';
import { Store } from './store';
import { laterWhileSeen } from './whileSeen';

/** A map changes hundreds of missions' states in a row. */
const PAUSE_MS = 300;
/** No event tells that an agent finished too long ago to be listed. */
const AGEING_MS = 20_000;

/** What the agents are doing, kept up to date. Hand it to `Client.follow`. */
export class Activities extends Store<{ all: Activity[] }> implements Follower {
  failed = false;
  /** Of the running missions. Most of their events change only text and figures. */
  private readonly states = new Map<string, string>();
  private stale = false;
  private reading = false;
  private cancelAgeing?: () => void;

  constructor(private readonly client: Client) {
    super({ all: [] });
  }

  reset(): void {
    this.states.clear();
    void this.read();
  }

  receive(events: Event[]): void {
    const changes = events.filter(event => {
      if (event.type !== 'mission') return event.type === 'changed' && event.topic === 'agents';
      const { mission } = event;
      const state = [mission.state, mission.turn, mission.queued.length, mission.open_requests].join();
      const changed = this.states.get(mission.id) !== state;
      if (isRunning(mission)) this.states.set(mission.id, state);
      else this.states.delete(mission.id);
      return changed;
    });
    if (changes.length) void this.read();
  }

  private async read(): Promise<void> {
    this.stale = true;
    if (this.reading) return;
    this.reading = true;
    this.cancelAgeing?.();
    while (this.stale) {
      this.stale = false;
      const all = await this.client.call('agent.working', {}).catch(() => null);
      this.failed = all === null;
      if (all && JSON.stringify(all) !== JSON.stringify(this.get().all)) this.update({ all });
      await new Promise(resolve => setTimeout(resolve, PAUSE_MS));
    }
    this.reading = false;
    if (this.failed || this.get().all.some(each => !each.at_work)) {
      this.cancelAgeing = laterWhileSeen(() => void this.read(), AGEING_MS);
    }
  }
}
