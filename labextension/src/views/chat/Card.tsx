import { type MouseEvent, useRef, useState } from 'react';

import type { Request, ToolCall } from '../../api/generated';
import { Button, Icon, LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { useTask } from '../common/hooks';
import { lackOf, personOf, useMe } from '../common/rights';
import { Problem } from '../common/states';
import type { PlannedTask } from '../plans/editing';
import { OpenPlan } from '../plans/OpenPlan';
import { SettledPlan } from '../plans/SettledPlan';
import { useServices } from '../services';
import { outcomeOf } from './approvals';
import { loadDraft } from './drafts';
import { Reply } from './Reply';
import { ToolInput, useShortTitle } from './ToolCall';

const FOR_SESSION = {
  answer: 'allow_session',
  label: 'Allow for this session',
  lasts: "Until the agent's process ends"
};
const FOR_MAP = {
  answer: 'allow_session',
  label: 'Allow for this map',
  lasts: 'For every row, until the map ends'
};
const ALWAYS = {
  answer: 'allow_always',
  label: 'Always allow',
  lasts: 'For this agent, until you revoke it'
};

const LABELS = { permission: 'Permission request', question: 'Question', plan: 'Plan' };

const ASKS: Partial<Record<ToolCall['kind'], string>> = {
  shell: 'Run this command?',
  edit: 'Make this change?',
  read: 'Read this?',
  fetch: 'Fetch this address?'
};

/** A notebook tool's diff or code does not tell which cell or kernel it is about. Its title does. */
const NOTEBOOK_CALL = 'notebook';

interface AnswerProps {
  request: Request;
  busy: boolean;
  answer: (answer: string, note?: string) => void;
}

export function Card({ request }: { request: Request }) {
  if (request.status === 'open') return <OpenCard request={request} />;
  if (request.plan) return <SettledPlan request={request} plan={request.plan} />;
  if (request.kind === 'question') return <SettledQuestion request={request} />;
  return request.automatic && request.answer !== 'deny' ? null : <SettledPermission request={request} />;
}

/** The next card can appear under the pointer between the two clicks of a double click. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}

function OpenCard({ request }: { request: Request }) {
  const { client } = useServices();
  const { busy, error, run } = useTask();
  const element = useRef<HTMLDivElement>(null);
  const answer = (answer: string, note?: string, tasks?: PlannedTask[]) => {
    // The card is about to go, and the keyboard would be left nowhere.
    const view = element.current?.closest('.timon');
    const next =
      view?.querySelector<HTMLElement>('textarea:not(.timon-card *)') ??
      view?.querySelector<HTMLElement>('[role="log"]');
    next?.focus({ preventScroll: true });
    run(() => client.call('request.answer', { request_id: request.id, answer, note, tasks }));
  };
  const lacking = lackOf(useMe(), { needs: 'missions:run', owner: request.owner });
  const Body = request.kind === 'question' ? Question : Permission;
  return (
    <div
      ref={element}
      className="timon-card"
      role="group"
      aria-label={LABELS[request.kind]}
      tabIndex={-1}
      data-control="card"
      data-mission={request.mission_id}
      onClickCapture={ignoreSecondClick}
    >
      {request.plan ? (
        <OpenPlan
          requestId={request.id}
          plan={request.plan}
          busy={busy || Boolean(lacking)}
          answer={answer}
        />
      ) : (
        <Body request={request} busy={busy || Boolean(lacking)} answer={answer} />
      )}
      {lacking && <p className="timon-hint">You cannot answer it. {lacking}</p>}
      <Problem message={error} />
    </div>
  );
}

function Permission({ request, busy, answer }: AnswerProps) {
  const [noting, setNoting] = useState(() => loadDraft(request.id).text !== '');
  const { call } = request;
  const title = useShortTitle(request.title);
  const notTheirs =
    useMe()?.account !== request.owner &&
    `Only ${personOf(request.owner)}, whose mission it is, can give this answer.`;
  const widerAnswers = [request.batch_id ? FOR_MAP : FOR_SESSION, ALWAYS];
  const showsItself = call && call.id !== NOTEBOOK_CALL && (call.command ?? call.url ?? call.changes.length);
  return (
    <>
      <div className="timon-card-title">{(showsItself && ASKS[call.kind]) || title}</div>
      {call && <ToolInput call={call} />}
      {noting ? (
        <Reply
          draftKey={request.id}
          label="What should it do instead?"
          action="Deny"
          busy={busy}
          onSubmit={note => answer('deny', note)}
          onCancel={() => setNoting(false)}
        />
      ) : (
        <>
          <div className="timon-actions">
            <Button look="primary" disabled={busy} onClick={() => answer('allow')}>
              Allow
            </Button>
            <Button disabled={busy} onClick={() => answer('deny')}>
              Deny
            </Button>
          </div>
          <div className="timon-card-links">
            {widerAnswers
              .filter(wider => request.answers.includes(wider.answer))
              .map(wider => (
                <LinkButton
                  key={wider.answer}
                  title={notTheirs || `${wider.lasts}: ${request.covers ?? title}`}
                  disabled={busy || Boolean(notTheirs)}
                  onClick={() => answer(wider.answer)}
                >
                  {wider.label}
                </LinkButton>
              ))}
            <LinkButton disabled={busy} onClick={() => setNoting(true)}>
              Deny with a note…
            </LinkButton>
          </div>
        </>
      )}
    </>
  );
}

function Question({ request, busy, answer }: AnswerProps) {
  return (
    <>
      <div className="timon-card-title">{request.title}</div>
      {request.answers.length > 0 && (
        <div className="timon-choices">
          {request.answers.map((choice, index) => (
            <Button key={index} disabled={busy} onClick={() => answer(choice)}>
              {choice}
            </Button>
          ))}
        </div>
      )}
      <Reply
        draftKey={request.id}
        label={request.answers.length ? 'Another answer' : 'Your answer'}
        action="Answer"
        busy={busy}
        onSubmit={answer}
      />
    </>
  );
}

function SettledPermission({ request }: { request: Request }) {
  const title = useShortTitle(request.title);
  const summary = (
    <>
      <Icon name="lock" />
      <span>
        {outcomeOf(request)}: {request.note ?? title}
      </span>
    </>
  );
  return (
    <Fold className="timon-settled" summary={summary}>
      {request.call && <ToolInput call={request.call} />}
      <div className="timon-hint">
        {request.decided_by ? `Decided by ${request.decided_by}.` : 'The turn ended first.'}
      </div>
    </Fold>
  );
}

function SettledQuestion({ request }: { request: Request }) {
  return (
    <div className="timon-answered">
      <div className="timon-muted">{request.title}</div>
      <div>{request.answer ?? request.note ?? 'Not answered.'}</div>
    </div>
  );
}
