import { Notification } from '@jupyterlab/apputils';
import type { IStateDB } from '@jupyterlab/statedb';

import { type BudgetWatch, keyOf } from '../api/budgets';
import type { BudgetStatus } from '../api/generated';
import { metersOf } from '../views/budgets/measures';

const STATE_KEY = 'timon-lab:budget-alerts';

/** A budget that is raised may warn again. */
function occasionOf(budget: BudgetStatus): string {
  return [keyOf(budget), budget.tokens, budget.usd, budget.runs, budget.state].join(' ');
}

function toast(budget: BudgetStatus, open: () => void): string {
  const [fullest] = metersOf(budget).sort((a, b) => b.share - a.share);
  const reached = budget.state === 'reached';
  const message = `The ${budget.title} is ${reached ? '' : 'nearly '}used up: ${fullest?.text ?? ''}.`;
  return Notification.emit(message, reached ? 'error' : 'warning', {
    autoClose: false,
    actions: [{ label: 'Open Budgets', callback: open }]
  });
}

/**
 * Says once that a daily budget nears its limit, and once that it is reached. A reload repeats neither.
 * Returns what to call when the page may have come into sight, which withdraws the toasts.
 */
export async function alertOnBudgets(
  watch: BudgetWatch,
  state: IStateDB | null,
  page: { isVisible: () => boolean; open: () => void }
): Promise<() => void> {
  const today = () => new Date().toDateString();
  const saved = (await state?.fetch(STATE_KEY)) as { day: string; told: string[] } | undefined;
  /** By occasion, its toast, if it has one on this page. */
  const told = new Map<string, string | null>(
    saved?.day === today() ? saved.told.map(each => [each, null]) : []
  );

  const check = () => {
    const { budgets } = watch.get();
    if (!budgets) return;
    const alarming = budgets.filter(budget => budget.per === 'day' && budget.state !== 'ok');
    const occasions = alarming.map(occasionOf);
    const over = [...told].filter(([occasion]) => !occasions.includes(occasion));
    const fresh = alarming.filter(budget => !told.has(occasionOf(budget)));
    for (const [, id] of page.isVisible() ? told : over) if (id) Notification.dismiss(id);
    for (const [occasion] of over) told.delete(occasion);
    for (const budget of fresh)
      told.set(occasionOf(budget), page.isVisible() ? null : toast(budget, page.open));
    if (over.length || fresh.length) void state?.save(STATE_KEY, { day: today(), told: occasions });
  };
  watch.subscribe(check);
  check();
  return check;
}
