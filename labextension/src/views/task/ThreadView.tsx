import { Fragment, memo, type ReactNode, useState } from 'react';

import type { Comment, Thread } from '../../api/generated';
import { AgentFace, Face } from '../common/Avatar';
import { LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { age, counted, moment } from '../common/format';
import { useNow } from '../common/hooks';
import { named } from '../common/named';
import { Prose } from '../common/states';
import { Markdown } from '../markdown/Markdown';
import { useCatalogue } from '../services';
import { Attachments } from './Attachments';
import { Mark } from './Mark';
import { Remark } from './Remark';
import { attemptsOf } from './stages';

const LATEST_SHOWN = 50;

function When({ at }: { at: string }) {
  return (
    <time className="timon-hint" dateTime={at} title={moment(at)}>
      {age(at, useNow(60_000))}
    </time>
  );
}

interface PostProps {
  author: string;
  byAgent: boolean;
  did: ReactNode;
  at: string;
  children: ReactNode;
}

function Post({ author, byAgent, did, at, children }: PostProps) {
  const { agents } = useCatalogue();
  const agent = byAgent ? named(agents, author) : undefined;
  return (
    <article className="timon-task-post">
      <header>
        {agent ? <AgentFace agent={agent} /> : <Face name={author} />}
        <strong>{author}</strong>
        {did}
        <When at={at} />
      </header>
      {children}
    </article>
  );
}

function deed({ kind, passed }: Comment, within: string): ReactNode {
  if (kind !== 'review') return <span>{kind === 'result' ? `finished${within}` : 'commented'}</span>;
  return (
    <span className="timon-row">
      <Mark state={passed ? 'passed' : 'failed'} />
      {passed ? 'passed the work' : 'requested changes'}
    </span>
  );
}

/** `step` is the title of the attempt, merge or doc task that it belongs to. */
const Entry = memo(
  function Entry({ comment, step }: { comment: Comment; step: string | undefined }) {
    const { kind, text, at, passed, author, by_agent: byAgent } = comment;
    if (kind === 'event') {
      return (
        <p className="timon-task-event">
          <Prose text={text} /> <When at={at} />
        </p>
      );
    }
    if (kind === 'check') {
      const summary = (
        <>
          <Mark state={passed ? 'passed' : 'failed'} />
          <span>
            The check {passed ? 'passed' : 'failed'}
            {step && ` on “${step}”`} <When at={at} />
          </span>
        </>
      );
      return (
        <Fold className="timon-task-check" summary={summary} initiallyOpen={!passed}>
          <pre className="timon-plain" tabIndex={0}>
            <span>{text.trimEnd()}</span>
          </pre>
        </Fold>
      );
    }
    return (
      <Post author={author} byAgent={byAgent} at={at} did={deed(comment, step ? ` “${step}”` : '')}>
        {text && (byAgent ? <Markdown text={text} /> : <p className="timon-task-typed">{text}</p>)}
        {comment.lines.map((line, index) => (
          <Remark key={index} remark={line} />
        ))}
      </Post>
    );
  },
  // An entry never changes, but for its author's name.
  (before, after) => before.comment.author === after.comment.author && before.step === after.step
);

export function ThreadView({ thread, readOnly }: { thread: Thread; readOnly: boolean }) {
  const { task, comments, steps } = thread;
  // Fixed at the opening, so that nothing goes from under the reader as entries arrive.
  const [hidden, setHidden] = useState(Math.max(0, comments.length - LATEST_SHOWN));
  const titles = new Map(steps.map(step => [step.id, step.title]));
  const attempts = attemptsOf(thread).map(each => each.id);
  const roundStarts = new Map(
    comments
      .filter(each => each.round > 1 && !attempts.includes(each.task_id))
      .toReversed()
      .map(each => [each.round, each.id])
  );
  return (
    <div className="timon-task-thread" role="log" aria-label="Thread">
      <Post author={task.creator} byAgent at={task.created_at} did={<span>added the task</span>}>
        {task.body && <Markdown key={task.body} text={task.body} />}
        <Attachments task={task} readOnly={readOnly} />
      </Post>
      {hidden > 0 && (
        <LinkButton onClick={() => setHidden(0)}>Show {counted(hidden, 'earlier item')}</LinkButton>
      )}
      {comments.slice(hidden).map(comment => (
        <Fragment key={comment.id}>
          {roundStarts.get(comment.round) === comment.id && (
            <h3 className="timon-task-round">Round {comment.round}</h3>
          )}
          <Entry comment={comment} step={titles.get(comment.task_id)} />
        </Fragment>
      ))}
    </div>
  );
}
