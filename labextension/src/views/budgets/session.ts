import type { BudgetWatch } from '../../api/budgets';
import type { Budget, BudgetClearArguments, BudgetStatus } from '../../api/generated';
import { Store } from '../../api/store';
import type { Services } from '../services';

export const NEW_BUDGET = 'new';

export type Holder = Pick<BudgetStatus, 'scope' | 'target' | 'per'>;

interface PageState {
  /** The keys of the budgets whose forms are open. Opening one never closes another, with what was typed. */
  editing: string[];
  wantedControl: string | null;
  focusRequests: number;
}

function naming({ scope, target, per }: Holder): BudgetClearArguments {
  return scope === 'daemon' ? { per } : { [scope]: target, per };
}

/** The Budgets page, and what can be done on it by a button or by a Lab command. */
export class BudgetsSession extends Store<PageState> {
  constructor(
    private readonly services: Services,
    readonly watch: BudgetWatch
  ) {
    super({ editing: [], wantedControl: null, focusRequests: 0 });
  }

  focus(): void {
    this.update({ focusRequests: this.get().focusRequests + 1 });
  }

  goTo(control: string): void {
    this.update({ wantedControl: CSS.escape(control) });
  }

  dispose(): void {
    this.watch.includeMission(null);
  }

  edit(key: string): void {
    this.update({ editing: [...new Set([...this.get().editing, key])] });
  }

  /** The keyboard goes back to the button that opened the form. */
  closeForm(key: string): void {
    this.update({ editing: this.get().editing.filter(each => each !== key) });
    this.goTo(key);
  }

  async save(holder: Holder, limits: Budget): Promise<void> {
    await this.services.client.call('budget.set', { ...naming(holder), ...limits, replace: true });
    await this.watch.refresh();
  }

  async remove(budget: BudgetStatus): Promise<void> {
    if (await removeBudget(this.services, budget)) this.goTo(NEW_BUDGET);
  }
}

export async function removeBudget({ client, host }: Services, budget: BudgetStatus): Promise<boolean> {
  const body = 'It will no longer warn or stop an agent. Other budgets still hold.';
  const confirmed = await host.confirm({ title: `Remove the ${budget.title}?`, body, action: 'Remove' });
  if (confirmed) await client.call('budget.clear', naming(budget));
  return confirmed;
}
