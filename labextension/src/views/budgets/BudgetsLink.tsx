import { LinkButton } from '../common/buttons';
import type { BudgetsTarget } from '../host';
import { attempt, useServices } from '../services';

/** Leads to the Budgets page, where there is one. */
export function BudgetsLink({ children, ...at }: BudgetsTarget & { children: string }) {
  const { host } = useServices();
  if (!host.openBudgets) return null;
  return <LinkButton onClick={() => attempt(host, () => host.openBudgets?.(at))}>{children}</LinkButton>;
}
