import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';
import { IStateDB } from '@jupyterlab/statedb';

import { BudgetWatch, keyOf } from '../api/budgets';
import type { BudgetStatus } from '../api/generated';
import { Budgets } from '../views/budgets/Budgets';
import { BudgetsSession, NEW_BUDGET, removeBudget } from '../views/budgets/session';
import type { Services } from '../views/services';
import { alertOnBudgets } from './budgetAlerts';
import { addCommands, forOneOf, needing } from './commands';
import { budgetsIcon } from './icon';
import { CATEGORY, IN_LAUNCHER, IServices, SHOW_BUDGETS } from './tokens';
import { ViewTab } from './viewTab';

const ID = 'timon-budgets';

class BudgetsTab extends ViewTab<BudgetsSession> {
  protected view() {
    return <Budgets session={this.session} />;
  }
}

export const budgetsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:budgets',
  description: 'The page of budgets and limits, and the toasts that lead to it.',
  autoStart: true,
  requires: [IServices],
  optional: [ILayoutRestorer, ICommandPalette, ILauncher, IStateDB],
  activate(
    app,
    services: Services,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null,
    state: IStateDB | null
  ) {
    const watch = new BudgetWatch(services.client);
    services.client.follow(watch);
    const tracker = new WidgetTracker<BudgetsTab>({ namespace: ID });

    const ensureTab = () => {
      let tab = tracker.find(() => true);
      if (!tab) {
        const title = { label: 'Budgets', caption: 'Budgets and limits', icon: budgetsIcon };
        tab = new BudgetsTab(services, new BudgetsSession(services, watch), ID, title);
        app.shell.add(tab, 'main');
        void tracker.add(tab);
      }
      return tab;
    };
    const show = () => {
      const { session } = ensureTab();
      app.shell.activateById(ID);
      return session;
    };

    app.commands.addCommand(SHOW_BUDGETS, {
      label: args => (args.isPalette ? 'Show Budgets and Limits' : 'Budgets'),
      caption: 'See and cap what agents spend',
      icon: args => (args.isPalette ? undefined : budgetsIcon),
      describedBy: {
        args: {
          type: 'object',
          properties: {
            missionId: { type: ['string', 'null'] },
            limit: { type: 'string' },
            restoring: { type: 'boolean' }
          }
        }
      },
      execute({ missionId, limit, restoring }) {
        const tab = ensureTab();
        watch.includeMission(typeof missionId === 'string' ? missionId : null);
        void tracker.save(tab);
        if (!restoring) show();
        if (typeof limit === 'string') tab.session.goTo(limit);
      }
    });
    palette?.addItem({ command: SHOW_BUDGETS, category: CATEGORY, args: { isPalette: true } });
    launcher?.add({ command: SHOW_BUDGETS, ...IN_LAUNCHER, rank: 4.3 });
    void restorer?.restore(tracker, {
      command: SHOW_BUDGETS,
      args: () => ({ missionId: watch.get().missionId, restoring: true }),
      name: () => ID
    });

    const forABudget = (title: string, run: (budget: BudgetStatus) => unknown) => {
      const all = () => watch.get().budgets ?? [];
      const titles = () => all().map(budget => budget.title);
      return forOneOf(titles, title, chosen => {
        const budget = all().find(each => each.title === chosen);
        return budget && run(budget);
      });
    };
    addCommands(app, palette, services, {
      ...needing('agents:privileged-config', {
        'add-budget': { label: 'Add a Budget…', run: () => show().edit(NEW_BUDGET) },
        'edit-budget': forABudget('Edit a Budget', budget => show().edit(keyOf(budget))),
        'remove-budget': forABudget('Remove a Budget', budget => removeBudget(services, budget))
      })
    });

    const isVisible = () => !document.hidden && tracker.find(tab => tab.isVisible) !== undefined;
    void app.restored.then(async () => {
      const check = await alertOnBudgets(watch, state, { isVisible, open: show });
      app.shell.currentChanged?.connect(check);
    });
  }
};
