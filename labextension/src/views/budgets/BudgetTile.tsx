import { keyOf } from '../../api/budgets';
import type { BudgetStatus } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { IconButton } from '../common/buttons';
import { capitalised } from '../common/format';
import { attempt, useServices, useStore } from '../services';
import { BudgetForm } from './BudgetForm';
import { LABELS, type Meter, metersOf } from './measures';
import type { BudgetsSession } from './session';

const STATES = { ok: 'Within budget', warning: 'Nearly used up', reached: 'Used up' };

function headingOf({ scope, target, per, by_operator }: BudgetStatus): [whose: string, kind: string] {
  if (by_operator) return ['The operator’s', `all agents, per ${per}`];
  if (scope === 'mission') return ['Its own budget', 'each limit replaces the same one per mission'];
  return scope === 'daemon' ? ['All agents', `per ${per}`] : [target ?? '', `${scope}, per ${per}`];
}

export function BudgetTile({ session, budget }: { session: BudgetsSession; budget: BudgetStatus }) {
  const { host } = useServices();
  const key = keyOf(budget);
  const editing = useStore(session).editing.includes(key);
  const [whose, kind] = headingOf(budget);
  const meters = metersOf(budget);
  const counts = meters.some(meter => meter.counts);
  return (
    <li className="timon-tile timon-budget" aria-label={capitalised(budget.title)}>
      <div className="timon-budget-head">
        <div className="timon-spacer">
          <span>
            <strong>{budget.scope === 'agent' ? <AgentName name={whose} /> : whose}</strong>{' '}
            <span className="timon-hint">{kind}</span>
          </span>
          {counts && (
            <span className="timon-badge" data-budget={budget.state}>
              {STATES[budget.state]}
            </span>
          )}
        </div>
        {!budget.by_operator && (
          <>
            <IconButton
              icon="edit"
              needs="agents:privileged-config"
              label="Edit"
              data-control={key}
              disabled={editing}
              onClick={() => session.edit(key)}
            />
            <IconButton
              icon="remove"
              needs="agents:privileged-config"
              label="Remove"
              onClick={() => attempt(host, () => session.remove(budget))}
            />
          </>
        )}
      </div>
      {counts ? (
        <div className="timon-fields">
          {meters.map(meter => (
            <MeterView key={meter.measure} meter={meter} />
          ))}
        </div>
      ) : (
        <p>Each mission may use {meters.map(meter => meter.text).join(' · ')}</p>
      )}
      {editing && <BudgetForm session={session} holder={budget} saved={budget} />}
    </li>
  );
}

function MeterView({ meter: { measure, share, state, text } }: { meter: Meter }) {
  // Rounded down, so that 100% is never shown while there is room. The addition undoes a float's error.
  const percent = Math.floor(share * 100 + 1e-9);
  const filled = Math.min(percent, 100);
  return (
    <div>
      <div className="timon-row timon-meter-text">
        <span className="timon-spacer">{text}</span>
        <span className="timon-hint">{percent.toLocaleString('en')}%</span>
      </div>
      <div
        className="timon-meter"
        role="meter"
        aria-label={LABELS[measure]}
        aria-valuenow={filled}
        aria-valuetext={text}
        data-budget={state}
      >
        <div style={{ width: `${filled}%` }} />
      </div>
    </div>
  );
}
