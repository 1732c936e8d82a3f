import type { Task, Thread } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { Button } from '../common/buttons';
import { Fact } from '../common/Fact';
import { capitalised, dollars, duration } from '../common/format';
import { useNow, useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { Markdown } from '../markdown/Markdown';
import { useServices } from '../services';
import { DiffView } from './DiffView';
import { Mark } from './Mark';
import { attemptsOf } from './stages';
import { useDiff } from './useDiff';

function Elapsed({ attempt }: { attempt: Task }) {
  const now = useNow(1000);
  const { started_at: start, ended_at: end, updated_at: last, status } = attempt;
  if (!start || status === 'backlog') return 'not started';
  return duration(Math.max(0, (status === 'running' ? now : Date.parse(end ?? last)) - Date.parse(start)));
}

function Attempt({ thread, attempt }: { thread: Thread; attempt: Task }) {
  const { client, host } = useServices();
  const { busy, error, run } = useTask();
  const { task, missions } = thread;
  const { status, check_passed: passed, picked } = attempt;
  const all = attemptsOf(thread);
  // The one that was picked goes on as the task itself.
  const diff = useDiff(picked ? { ...task, id: attempt.id } : attempt);
  const model = attempt.model ?? missions.findLast(each => each.id === attempt.mission_id)?.model;
  const lost = !picked && all.some(each => each.picked);
  const stopped = (status === 'done' || status === 'blocked') && attempt.step !== 'prepare';
  const said = attempt.blocked_reason ?? attempt.result;

  const pick = async () => {
    const body = [
      status === 'blocked' && 'It did not succeed, and goes on as it is.',
      all.some(each => each.status === 'running') && 'The attempts that are still running are stopped.'
    ]
      .filter(Boolean)
      .join(' ');
    if (!body || (await host.confirm({ title: `Pick “${attempt.title}”?`, body, action: 'Pick' })))
      await client.call('task.choose', { task_id: task.id, attempt_id: attempt.id });
  };
  return (
    <section className="timon-task-attempt" aria-label={attempt.title} data-picked={picked}>
      <header>
        <h3 className="timon-spacer">{attempt.title}</h3>
        <span className="timon-badge" data-state={lost ? undefined : status}>
          {picked ? 'Picked' : lost ? 'Not picked' : capitalised(status)}
        </span>
        {task.actions.includes('pick') && (
          <Button
            look="primary"
            title={stopped ? 'This attempt goes on to review' : 'It has not finished'}
            disabled={busy || !stopped}
            onClick={() => run(pick)}
          >
            Pick
          </Button>
        )}
      </header>
      <dl className="timon-task-facts">
        <Fact name="Agent">
          {attempt.assignee ? <AgentName name={attempt.assignee} /> : 'not chosen yet'}
        </Fact>
        <Fact name="Model">{model ?? 'default'}</Fact>
        <Fact name="Check">
          {passed !== null && <Mark state={passed ? 'passed' : 'failed'} />}
          {passed === null ? 'not run' : passed ? 'passed' : 'failed'}
        </Fact>
        <Fact name="Cost">{dollars(attempt.cost_usd)}</Fact>
        <Fact name="Time">
          <Elapsed attempt={attempt} />
        </Fact>
      </dl>
      <div className="timon-task-reason">
        <Problem message={error} />
        {said && <Markdown key={said} text={said} />}
      </div>
      <DiffView loaded={diff} />
    </section>
  );
}

export function AttemptsView({ thread }: { thread: Thread }) {
  return (
    <div className="timon-task-attempts">
      {attemptsOf(thread).map(attempt => (
        <Attempt key={attempt.id} thread={thread} attempt={attempt} />
      ))}
    </div>
  );
}
