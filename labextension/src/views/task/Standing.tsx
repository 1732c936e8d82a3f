import type { ReactNode } from 'react';

import type { Task, Thread } from '../../api/generated';
import { Button } from '../common/buttons';
import { counted, moment } from '../common/format';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem, Prose } from '../common/states';
import { Link } from '../markdown/Link';
import { Markdown } from '../markdown/Markdown';
import { useCatalogue, useServices } from '../services';
import { approve, cancel, discard, keptWorktrees } from './actions';
import { Mark } from './Mark';
import { reviewOf } from './review';
import { columnOf, type StageState } from './stages';
import type { Steering } from './SteerForm';

const HOLDS: Record<NonNullable<Task['hold']>, string> = {
  approval: 'Waits for your approval',
  pick: 'Waits for you to pick an attempt',
  checkout: 'Waits for your checkout',
  pull_request: 'Waits for its pull request to be merged'
};

const HOLDS_FOR_READERS: typeof HOLDS = {
  ...HOLDS,
  approval: 'Waits for an approval',
  pick: 'Waits for a person to pick an attempt',
  checkout: 'Waits for the checkout'
};

function headline(task: Task, holds: typeof HOLDS): [StageState, string] | null {
  const ended = task.ended_at ? `, ${moment(task.ended_at)}` : '';
  if (task.status === 'blocked') return task.hold ? ['waiting', holds[task.hold]] : ['blocked', 'Blocked'];
  if (task.status === 'cancelled') return ['skipped', `Cancelled${ended}`];
  if (task.status === 'done')
    return ['passed', `${task.merge_sha && task.base ? `Merged into ${task.base}` : 'Done'}${ended}`];
  // An open card says for itself what it waits for.
  if (task.waiting_for && !task.open_requests) return ['ahead', task.waiting_for];
  return task.status === 'backlog' ? ['ahead', 'In the backlog.'] : null;
}

function Reason({ task }: { task: Task }) {
  const { hold, blocked_reason: reason, pull_request: request } = task;
  if (hold === 'pull_request' && request) {
    return (
      <p>
        <Link href={request}>{request}</Link> The task then goes on by itself.
      </p>
    );
  }
  const text = task.status === 'done' ? task.result : reason;
  if (!text || hold === 'approval' || hold === 'pick') return null;
  return (
    <div className="timon-task-reason" data-plain={hold !== null} tabIndex={0}>
      {hold ? <Prose text={text} /> : <Markdown key={text} text={text} />}
    </div>
  );
}

interface StandingProps {
  thread: Thread;
  /** Takes the place of the buttons. */
  form: ReactNode;
  onSteer: (steering: Steering) => void;
}

/** Why the task is not running, and what a person can do about it. */
export function Standing({ thread, form, onSteer }: StandingProps) {
  const services = useServices();
  const { busy, error, run } = useTask();
  const { task } = thread;
  const column = columnOf(task, useCatalogue().projects);
  const lacking = useLacking('kanban:write');
  const [state, title] = headline(task, lacking ? HOLDS_FOR_READERS : HOLDS) ?? [];
  if (!state) return form;

  const [{ call }, task_id] = [services.client, task.id];
  const blocked = task.status === 'blocked';
  const can = (action: Task['actions'][number]) => blocked && task.actions.includes(action);
  const resting = column !== undefined && task.status === 'backlog';
  const hasAgent = Boolean(column && (task.column_agents[column.stage] ?? column.agent));
  const failure = task.hold === null;
  const kept = task.actions.includes('discard') ? keptWorktrees(thread).length : 0;
  const button = (label: string, onClick: () => void, primary = false, owner?: string) => (
    <Button
      needs="kanban:write"
      owner={owner}
      look={primary ? 'primary' : 'plain'}
      disabled={busy}
      onClick={onClick}
    >
      {label}
    </Button>
  );
  const doing = (action: () => Promise<unknown>) => () => run(action);
  const retry = doing(() => call('task.retry', { task_id }));
  const start = doing(() => call('task.move', { task_id, status: 'ready' }));
  const [approving, cancelling] = [doing(() => approve(services, task)), doing(() => cancel(services, task))];
  const discarding = doing(() => discard(services, thread));
  return (
    <div className="timon-task-standing" data-state={state} role="group" aria-label="Where it stands">
      <h3 aria-live="polite">
        <Mark state={state === 'ahead' ? 'waiting' : state} />
        {title}
      </h3>
      <Reason task={task} />
      {form ?? (
        <div className="timon-actions">
          {can('retry') && button(failure ? 'Retry' : 'Look again now', retry, failure)}
          {can('retry') && failure && button('Retry with a note…', () => onSteer('retry'))}
          {can('approve') && button(failure ? 'Approve anyway…' : 'Approve', approving, !failure)}
          {can('request_changes') &&
            button('Request changes…', () => reviewOf(task_id).update({ open: true }))}
          {can('assign') && failure && button('Reassign…', () => onSteer('assign'))}
          {can('cancel') && button('Cancel the task…', cancelling)}
          {resting && column.runs_agent && task.type !== 'todo' && (
            <>
              {hasAgent &&
                button(
                  `Start ${column.name}`,
                  doing(() => call('task.move', { task_id, column: column.stage }))
                )}
              {button('Choose its agent…', () => onSteer('assign'), !hasAgent)}
            </>
          )}
          {resting &&
            task.moves.includes('done') &&
            button(
              'Move on',
              doing(() => call('task.move', { task_id, status: 'done' }))
            )}
          {!blocked &&
            (!column || (resting && !task.moves.includes('done'))) &&
            task.moves.includes('ready') &&
            task.status !== 'running' &&
            button(task.status === 'backlog' ? 'Move to Ready' : 'Reopen', start)}
          {kept > 0 && button(`Discard ${counted(kept, 'kept worktree')}…`, discarding, false, task.owner)}
        </div>
      )}
      <Problem message={error} />
    </div>
  );
}
