import { useEffect, useRef } from 'react';

import { keyOf } from '../../api/budgets';
import type { BudgetStatus, Limits } from '../../api/generated';
import { Button, Icon, LinkButton } from '../common/buttons';
import { useWantedControl } from '../common/hooks';
import { Failure, Loading, Placeholder, Problem } from '../common/states';
import { useStore } from '../services';
import { BudgetForm } from './BudgetForm';
import { BudgetTile } from './BudgetTile';
import { LimitsForm } from './LimitsForm';
import { MissionBudget } from './MissionBudget';
import { type BudgetsSession, NEW_BUDGET } from './session';

const WIDEST_FIRST = ['daemon', 'project', 'agent'];

export function Budgets({ session }: { session: BudgetsSession }) {
  const { watch } = session;
  const { budgets, limits, error } = useStore(watch);
  if (budgets && limits) return <Page session={session} budgets={budgets} limits={limits} />;
  if (error)
    return <Failure title="The budgets cannot be read" message={error} retry={() => watch.reset()} />;
  return <Loading />;
}

function Page(props: { session: BudgetsSession; budgets: BudgetStatus[]; limits: Limits }) {
  const { session } = props;
  const { watch } = session;
  const { missionId, error } = useStore(watch);
  const { editing, focusRequests } = useStore(session);
  const adding = editing.includes(NEW_BUDGET);
  const element = useRef<HTMLDivElement>(null);
  useWantedControl(session, element);
  useEffect(() => {
    // A field that has just been given the keyboard keeps it.
    if (focusRequests && !element.current?.contains(document.activeElement)) element.current?.focus();
  }, [focusRequests]);
  const shared = props.budgets
    .filter(budget => budget.scope !== 'mission')
    .sort(
      (a, b) =>
        WIDEST_FIRST.indexOf(a.scope) - WIDEST_FIRST.indexOf(b.scope) || keyOf(a).localeCompare(keyOf(b))
    );
  return (
    <div ref={element} className="timon-body" tabIndex={-1}>
      <div className="timon-page timon-budgets">
        <Problem message={error && `These figures may be out of date. ${error}`}>
          <LinkButton onClick={() => watch.reset()}>Try again</LinkButton>
        </Problem>
        {missionId && <MissionBudget session={session} />}
        <section className="timon-form" aria-label="Budgets">
          <div className="timon-section-head">
            <div>
              <h3>Budgets</h3>
              <p className="timon-hint">A budget warns at 80% of a limit, and stops agents at 100%.</p>
            </div>
            <Button
              look="primary"
              data-control={NEW_BUDGET}
              needs="agents:privileged-config"
              disabled={adding}
              onClick={() => session.edit(NEW_BUDGET)}
            >
              <Icon name="add" /> Add a budget
            </Button>
          </div>
          {adding && (
            <div className="timon-tile timon-budget">
              <BudgetForm session={session} />
            </div>
          )}
          {shared.length > 0 ? (
            <ul className="timon-form">
              {shared.map(budget => (
                <BudgetTile key={keyOf(budget)} session={session} budget={budget} />
              ))}
            </ul>
          ) : (
            !adding && (
              <Placeholder icon="gauge" title="No budgets yet">
                <p>Cap the tokens, money or runs of all agents, a project or one agent.</p>
              </Placeholder>
            )
          )}
        </section>
        <LimitsForm watch={watch} limits={props.limits} />
      </div>
    </div>
  );
}
