import type { Budget, BudgetStatus } from '../../api/generated';
import { counted, dollars, exactCount } from '../common/format';

/** As the daemon has it. */
const WARNING_SHARE = 0.8;
const EXACT_DOLLARS = new Intl.NumberFormat('en', {
  style: 'currency',
  currency: 'USD',
  maximumFractionDigits: 9
});

export const MEASURES = ['tokens', 'usd', 'runs'] as const;
export type Measure = (typeof MEASURES)[number];
export const LABELS: Record<Measure, string> = { tokens: 'Tokens', usd: 'USD', runs: 'Runs' };

export interface Meter {
  measure: Measure;
  /** False for a budget that holds for each mission, which has no total. */
  counts: boolean;
  /** Above 1 when it was overshot. */
  share: number;
  state: BudgetStatus['state'];
  /** Such as "80 of 100 tokens". */
  text: string;
}

function withUnit(measure: Measure, limit: number): string {
  return measure === 'usd' ? EXACT_DOLLARS.format(limit) : counted(limit, measure.slice(0, -1));
}

/** Such as "$20.00 · 50 runs". */
export function budgetInWords(budget: Budget): string {
  return MEASURES.flatMap(measure => {
    const limit = budget[measure];
    return typeof limit === 'number' ? [withUnit(measure, limit)] : [];
  }).join(' · ');
}

function meterOf(measure: Measure, limit: number, spent: number | null): Meter {
  const most = withUnit(measure, limit);
  if (spent === null) return { measure, counts: false, share: 0, state: 'ok', text: most };
  return {
    measure,
    counts: true,
    share: limit ? spent / limit : 1,
    state: spent >= limit ? 'reached' : spent >= limit * WARNING_SHARE ? 'warning' : 'ok',
    text: `${measure === 'usd' ? dollars(spent) : exactCount(spent)} of ${most}`
  };
}

/** One for each limit that the budget has. */
export function metersOf(budget: BudgetStatus): Meter[] {
  return MEASURES.flatMap(measure => {
    const limit = budget[measure];
    return limit === null ? [] : [meterOf(measure, limit, budget[`spent_${measure}`])];
  });
}
