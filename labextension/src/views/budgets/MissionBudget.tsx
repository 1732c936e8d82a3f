import { keyOf } from '../../api/budgets';
import type { Mission } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { counted, dollars, totalTokens } from '../common/format';
import { Loading, Problem } from '../common/states';
import { attempt, useServices, useStore } from '../services';
import { BudgetForm } from './BudgetForm';
import { BudgetTile } from './BudgetTile';
import type { BudgetsSession, Holder } from './session';

/** The mission from whose chat the page was opened. */
export function MissionBudget({ session }: { session: BudgetsSession }) {
  const { mission, missionError } = useStore(session.watch);
  return (
    <section className="timon-form" aria-label="This mission">
      <h3>This mission</h3>
      <Problem message={missionError} />
      {mission ? <OwnBudget session={session} mission={mission} /> : !missionError && <Loading />}
    </section>
  );
}

function spending(mission: Mission): string {
  const tokens = totalTokens(mission);
  const spent = [
    tokens !== null && counted(tokens, 'token'),
    mission.cost_usd !== null && dollars(mission.cost_usd)
  ];
  return spent.some(Boolean) ? `It has used ${spent.filter(Boolean).join(' and ')}. ` : '';
}

function OwnBudget({ session, mission }: { session: BudgetsSession; mission: Mission }) {
  const { host } = useServices();
  const own = useStore(session.watch).budgets?.find(budget => budget.scope === 'mission');
  const holder: Holder = { scope: 'mission', target: mission.id, per: 'mission' };
  const key = keyOf(holder);
  const editing = useStore(session).editing.includes(key);
  const openChat = () => host.openChat?.({ agent: mission.agent, missionId: mission.id });
  return (
    <>
      <div>
        <p className="timon-ellipsis" title={mission.title}>
          {mission.agent}: {mission.title}
        </p>
        <p className="timon-hint">
          {mission.origin === 'map' ? (
            "It is a row of a map. The map's own budget is set in its cell."
          ) : (
            <>
              Once its budgets have room,{' '}
              <LinkButton onClick={() => attempt(host, openChat)}>send it a message</LinkButton> to go on.
            </>
          )}
        </p>
      </div>
      {own ? (
        <ul>
          <BudgetTile session={session} budget={own} />
        </ul>
      ) : (
        <div className="timon-tile timon-budget">
          <p>
            {spending(mission)}A budget of its own takes the place of those per mission. Daily budgets still
            hold.
          </p>
          {editing ? (
            <BudgetForm key={key} session={session} holder={holder} />
          ) : (
            <div className="timon-actions">
              <Button needs="agents:privileged-config" data-control={key} onClick={() => session.edit(key)}>
                Give it a budget
              </Button>
            </div>
          )}
        </div>
      )}
    </>
  );
}
