import type { Orchestration } from '../../api/generated';
import { Button } from '../common/buttons';
import { Prose } from '../common/states';
import { above, type Branch } from './hierarchy';
import { listed } from './moves';
import { useShared } from './useOrganisation';

const NAMED = 6;
const RULES: Record<Orchestration['rule'], string> = {
  'hand-set list': 'by its hand-set list',
  'orchestrator role': 'as an orchestrator',
  'reporting lines': 'by the reporting lines'
};

function Reach({ reach, selected }: { reach: Orchestration; selected: Branch }) {
  const { agent, agents, rule, orchestrated_by, teams } = reach;
  const leads = above(selected, 'superior').map(each => each.name);
  const givers = new Set([...leads.filter(name => orchestrated_by.includes(name)), ...orchestrated_by]);
  const down = rule === 'orchestrator role' ? 'everyone' : listed(agents, NAMED) || 'nobody';
  const limit =
    teams.length > 0 &&
    ` It messages only ${listed(teams.map(name => `#${name}`))}, its lead and the main orchestrator.`;
  return (
    <>
      <p className="timon-ellipsis" title={agents.join(', ')}>
        <strong>{agent}</strong> may hand work to {down}, {RULES[rule]}.
      </p>
      <p title={orchestrated_by.join(', ')}>
        It takes work from {listed([...givers], NAMED) || 'no other agent'}.{limit}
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
        {reach && selected && <Reach reach={reach} selected={selected} />}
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
