import type { Client, Event, Follower } from './client';
import type { BudgetStatus, Limits, Mission } from './generated';
import { Store } from './store';
import { messageOf } from './transport';
import { laterWhileSeen } from './whileSeen';

/** Each charge is announced, and a map makes many a second. */
const THROTTLE_MS = 500;
/** Midnight is not announced. */
const RECHECK_MS = 60_000;

export interface BudgetsState {
  /** Null until the first read. */
  budgets: BudgetStatus[] | null;
  limits: Limits | null;
  error: string | null;
  /** The mission whose own budget is listed too. */
  missionId: string | null;
  mission: Mission | null;
  missionError: string | null;
}

/** What tells one budget from another. */
export function keyOf(
  budget: Pick<BudgetStatus, 'scope' | 'target' | 'per'> & { by_operator?: boolean }
): string {
  const { scope, target, per, by_operator } = budget;
  return JSON.stringify([scope, target?.toLowerCase() ?? '', per, Boolean(by_operator)]);
}

/** The budgets and limits, kept up to date. Hand it to `Client.follow`. */
export class BudgetWatch extends Store<BudgetsState> implements Follower {
  private reads = 0;
  private reading = Promise.resolve();
  private soon: number | undefined;
  private cancelRecheck?: () => void;

  constructor(private readonly client: Client) {
    super({ budgets: null, limits: null, error: null, missionId: null, mission: null, missionError: null });
  }

  get failed(): boolean {
    return this.get().error !== null;
  }

  reset(): void {
    void this.refresh();
  }

  receive(events: Event[]): void {
    const matters = (event: Event) =>
      event.type === 'changed'
        ? event.topic === 'budgets' || event.topic === 'agents'
        : event.type === 'mission' && event.mission.id === this.get().missionId;
    if (events.some(matters)) this.refreshSoon();
  }

  includeMission(missionId: string | null): void {
    if (missionId === this.get().missionId) return;
    const budgets = this.get().budgets?.filter(budget => budget.scope !== 'mission') ?? null;
    this.update({ budgets, missionId, mission: null, missionError: null });
    void this.refresh();
  }

  async refresh(): Promise<void> {
    const read = ++this.reads;
    const { call } = this.client;
    const { missionId } = this.get();
    const result = await Promise.all([
      call('budget.list', { mission: missionId }),
      call('limit.get', {}),
      missionId === null ? null : call('mission.get', { mission_id: missionId }).catch(messageOf)
    ]).catch(messageOf);
    if (read !== this.reads) return;
    this.cancelRecheck?.();
    if (typeof result === 'string') {
      this.update({ error: result });
      return;
    }
    const [budgets, limits, found] = result;
    const [mission, missionError] = typeof found === 'string' ? [null, found] : [found, null];
    this.update({ budgets, limits, mission, missionError, error: null });
    if (budgets.some(budget => budget.per === 'day')) {
      this.cancelRecheck = laterWhileSeen(() => this.refreshSoon(), RECHECK_MS);
    }
  }

  /** A read is never overtaken by the next of these, or a slow server would show nothing new. */
  private refreshSoon(): void {
    this.soon ??= setTimeout(() => {
      this.reading = this.reading.then(() => {
        this.soon = undefined;
        return this.refresh();
      });
    }, THROTTLE_MS);
  }
}
