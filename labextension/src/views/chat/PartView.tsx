import { memo, useState } from 'react';

import type { PlanStep, Turn, UserPart } from '../../api/generated';
import { BudgetsLink } from '../budgets/BudgetsLink';
import { Icon, LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { compactCount, dollars, duration } from '../common/format';
import { Prose } from '../common/states';
import { Markdown } from '../markdown/Markdown';
import type { Line } from './approvals';
import { Card } from './Card';
import { REASONS } from './status';
import { ToolLine } from './ToolCall';

const MESSAGE_START = 1200;
const ASK_TOOLS = ['mcp__timon_ask__ask_question', 'mcp__timon_ask__ask_plan'];
const STEP_ICONS = { pending: 'circleEmpty', in_progress: 'circle', completed: 'check' } as const;

export const PartView = memo(function PartView({ part, approval, missionId }: Line & { missionId: string }) {
  switch (part.kind) {
    case 'user':
      return <UserMessage part={part} />;
    case 'text':
      return <Markdown text={part.text} />;
    case 'thought':
      return (
        <Fold className="timon-thought" summary={<span>Thinking</span>}>
          <Markdown text={part.text} />
        </Fold>
      );
    case 'notice':
      return (
        <div className="timon-notice" data-warning={part.warning}>
          {part.warning && (
            <span className="timon-status" role="img" aria-label="Warning">
              <Icon name="warning" />
            </span>
          )}
          <span>
            <Prose text={part.text} />
          </span>
        </div>
      );
    case 'plan':
      return <Plan steps={part.steps} />;
    case 'tool':
      // The card of a question or a plan says all that its call would.
      if (ASK_TOOLS.includes(part.call.tool) && part.call.status !== 'failed') return null;
      return <ToolLine part={part} approval={approval} missionId={missionId} />;
    case 'request':
      return <Card request={part.request} />;
    case 'end':
      return part.outcome.state === 'interrupted' ? (
        <Interruption turn={part.outcome} />
      ) : (
        <TurnEnd turn={part.outcome} />
      );
  }
});

function UserMessage({ part }: { part: UserPart }) {
  const [whole, setWhole] = useState(part.text.length <= MESSAGE_START);
  return (
    <div className="timon-user" title={`${part.sender}, ${new Date(part.at).toLocaleString()}`}>
      {part.sender === 'Timon' && <span className="timon-from-timon">From Timon</span>}
      {whole ? part.text : `${part.text.slice(0, MESSAGE_START)}… `}
      {!whole && <LinkButton onClick={() => setWhole(true)}>Show all</LinkButton>}
      {part.attachments.length > 0 && (
        <div className="timon-chips">
          {part.attachments.map((name, index) => (
            <span key={index} className="timon-chip" title={name}>
              <Icon name="attach" />
              <span className="timon-ellipsis">{name}</span>
            </span>
          ))}
        </div>
      )}
    </div>
  );
}

function Plan({ steps }: { steps: PlanStep[] }) {
  const done = steps.filter(step => step.status === 'completed').length;
  const summary = (
    <span>
      Plan · {done} of {steps.length} done
    </span>
  );
  return (
    <Fold className="timon-plan" summary={summary} initiallyOpen>
      <ol>
        {steps.map(({ text, status }, index) => (
          <li key={index} data-status={status}>
            <span
              className="timon-status"
              data-status={status}
              role="img"
              aria-label={status.replace('_', ' ')}
            >
              <Icon name={STEP_ICONS[status]} />
            </span>
            {text}
          </li>
        ))}
      </ol>
    </Fold>
  );
}

function TurnEnd({ turn }: { turn: Turn }) {
  const { started_at, ended_at, input_tokens, output_tokens, cost_usd } = turn;
  const facts = [
    started_at && ended_at ? duration(Date.parse(ended_at) - Date.parse(started_at)) : null,
    input_tokens === null ? null : `${compactCount(input_tokens)} in`,
    output_tokens === null ? null : `${compactCount(output_tokens)} out`,
    cost_usd === null ? null : dollars(cost_usd)
  ];
  return (
    <div className="timon-turn-end" title={turn.model ?? undefined}>
      {facts.filter(Boolean).join(' · ')}
    </div>
  );
}

function Interruption({ turn }: { turn: Turn }) {
  const title = turn.reason ? REASONS[turn.reason] : 'Interrupted';
  const expected = turn.reason === 'stopped';
  return (
    <div className="timon-interruption" data-expected={expected}>
      <strong>{title}</strong>
      {turn.detail && (
        <div>
          <Prose text={turn.detail} />
        </div>
      )}
      {turn.reason === 'budget' && <BudgetsLink missionId={turn.mission_id}>Raise the budget…</BudgetsLink>}
      {turn.reason === 'stalled' && <BudgetsLink limit="silence_seconds">Change the limit…</BudgetsLink>}
    </div>
  );
}
