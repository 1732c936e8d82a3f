import type { Orchestration } from '../../api/generated';
import { Button } from '../common/buttons';
import { Prose } from '../common/states';
import { listed } from './moves';
import { useShared } from './useOrganisation';

const NAMED = 6;
const RULES: Record<Orchestration['rule'], string> = {
  'hand-set list': 'by its hand-set list',
  'orchestrator role': 'as an orchestrator',
  'reporting lines': 'by the reporting lines'
};

function Reach({ reach }: { reach: Orchestration }) {
  const { agent, agents, rule, orchestrated_by, teams } = reach;
  const down = rule === 'orchestrator role' ? 'everyone' : listed(agents, NAMED) || 'nobody';
  const limit = teams.length > 0 && ` It messages only ${listed(teams)}, its lead and the main orchestrator.`;
  return (
    <>
      <p className="timon-ellipsis" title={agents.join(', ')}>
        <strong>{agent}</strong> may hand work to {down}, {RULES[rule]}.
      </p>
      <p className="timon-ellipsis" title={orchestrated_by.join(', ')}>
        It takes work from {listed(orchestrated_by, NAMED) || 'no other agent'}.{limit}
      </p>
    </>
  );
}

/** Who may hand work to the selected agent and take it from it, and what the last move came to. */
export function Footer() {
  const { selected, reach, outcome, canUndo, undo } = useShared();
  return (
    <div className="timon-org-foot">
      <section aria-label="Who may hand work to whom">
        {reach && <Reach reach={reach} />}
        {selected?.kind !== 'agent' && (
          <p className="timon-hint">
            Select an agent to see whom it may hand work to. Drop it on another to change its reporting line,
            or press M for its menu.
          </p>
        )}
      </section>
      <div className="timon-org-outcome" data-failed={outcome?.failed}>
        <p role="status">{outcome && <Prose text={outcome.text} />}</p>
        {canUndo && <Button onClick={undo}>Undo</Button>}
      </div>
    </div>
  );
}
