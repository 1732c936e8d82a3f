import { memo, useLayoutEffect, useRef } from 'react';

import type { Agent, Project, TaskCard } from '../../api/generated';
import type { LaneKey } from '../../api/tasks';
import { AgentFace, AgentName } from '../common/Avatar';
import { Icon } from '../common/buttons';
import { counted, dollars, moment } from '../common/format';
import { Menu } from '../common/Popover';
import { useMe } from '../common/rights';
import { Spinner } from '../common/states';
import { type CardType, type Progress, progressOf, someoneElse, type Tone, toneOf, TYPES } from './progress';
import { effectOf, isAtWork, movesOf } from './statuses';

/** The same for every card, and never replaced, so that a card is drawn again only when its task changes. */
export interface CardActions {
  open(id: string): void;
  move(task: TaskCard, to: LaneKey): void;
  /** Tells of a card's element, and answers with what to call before it goes. */
  drawn(id: string, element: HTMLElement): () => void;
}

interface CardProps {
  task: TaskCard;
  project: Project | undefined;
  agent: Agent | undefined;
  showsProject: boolean;
  actions: CardActions;
  /** The ID of the text that explains the keys. */
  help: string;
  /** Tab stops at it. */
  reachable: boolean;
  opened: boolean;
  state: 'carried' | 'moving' | undefined;
  lacking: string | undefined;
}

export const Card = memo(function Card(props: CardProps) {
  const { task, agent, actions, reachable, state, lacking } = props;
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(
    () => (element.current ? actions.drawn(task.id, element.current) : undefined),
    [actions, task.id]
  );
  const [progress, tone] = [progressOf(task, props.project), toneOf(task)];
  const moves = movesOf(task, props.project).map(to => ({
    label: effectOf(task, to, props.project),
    run: () => actions.move(task, to),
    disabled: state === 'moving',
    lacking
  }));
  return (
    <article
      ref={element}
      className="timon-board-card"
      tabIndex={reachable ? 0 : -1}
      aria-label={task.title}
      aria-describedby={props.help}
      aria-current={props.opened}
      aria-busy={state === 'moving'}
      data-task={task.id}
      data-tone={tone}
      data-state={state}
      onClick={({ target }) => {
        if (!(target as Element).closest('button, .timon-popover')) actions.open(task.id);
      }}
    >
      <h4 title={task.title}>{task.title}</h4>
      <Tags task={task} showsProject={props.showsProject} />
      {progress && <Track {...progress} busy={isAtWork(task) && tone === null} />}
      {tone && <Note task={task} tone={tone} />}
      {(task.agent !== null || task.cost_usd !== null) && (
        <footer>
          <span className="timon-row">
            {agent && <AgentFace agent={agent} />}
            <span className="timon-ellipsis">
              {task.agent && <AgentName name={task.agent} tabIndex={reachable ? 0 : -1} />}
            </span>
          </span>
          {task.cost_usd !== null && <span title="Its cost, with its reviews">{dollars(task.cost_usd)}</span>}
        </footer>
      )}
      {moves.length > 0 && (
        <div className="timon-board-card-menu">
          <Menu label="Move" items={moves} />
        </div>
      )}
    </article>
  );
});

function Tags({ task, showsProject }: { task: TaskCard; showsProject: boolean }) {
  const tags = [
    showsProject && task.project && ['project', task.project],
    task.type !== 'code' && ['type', TYPES[task.type as CardType]],
    task.priority !== 0 && [task.priority > 0 ? 'urgent' : 'plain', `Priority ${task.priority}`],
    task.group && ['plain', `Group ${task.group}`],
    task.start_at && !task.step && !task.ended_at && ['plain', `From ${moment(task.start_at)}`],
    task.merge_sha && ['merged', `Merged ${task.merge_sha.slice(0, 7)}`],
    task.comments > 0 && ['plain', counted(task.comments, 'comment')]
  ].filter(tag => Array.isArray(tag));
  if (!tags.length) return null;
  return (
    <div className="timon-board-tags">
      {tags.map(([kind, text], index) => (
        <span key={index} className="timon-ellipsis" data-kind={kind}>
          {text}
        </span>
      ))}
    </div>
  );
}

function Track({ label, stages, passed, busy }: Progress & { busy: boolean }) {
  return (
    <div className="timon-board-track">
      {stages.length > 0 && (
        <div aria-hidden>
          {stages.map((stage, index) => (
            <i key={stage} title={stage} data-at={Math.sign(index - passed)} />
          ))}
        </div>
      )}
      <p>
        {busy && <Spinner />}
        {label}
      </p>
    </div>
  );
}

const TO_DO: Partial<Record<string, string>> = { approval: 'Approve its merge.', pick: 'Pick an attempt.' };

function Note({ task, tone }: { task: TaskCard; tone: Tone }) {
  const who = someoneElse(useMe(), task) ?? 'you';
  const asked = task.open_requests > 0;
  const rests = tone === 'you' && task.status === 'backlog';
  const waiting = rests ? 'Move it on.' : ((task.hold && TO_DO[task.hold]) ?? task.waiting_for);
  const text = asked ? `${counted(task.open_requests, 'card')} to answer.` : waiting;
  return (
    <div className="timon-board-note" title={task.blocked_reason ?? text ?? undefined}>
      {tone !== 'waiting' && (
        <strong>
          <Icon name={tone === 'you' ? 'people' : 'warning'} />
          {tone === 'you' ? `Waits for ${who}` : 'Needs a fix'}
        </strong>
      )}
      <p>{text}</p>
    </div>
  );
}
