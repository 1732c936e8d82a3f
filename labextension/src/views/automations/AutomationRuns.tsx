import { useCallback, useEffect, useReducer, useRef } from 'react';

import type { ActionOutcome, AutomationRun } from '../../api/generated';
import { Fold } from '../common/Fold';
import { capitalised } from '../common/format';
import { type Loaded, useLive } from '../common/hooks';
import { PageLink } from '../common/PageLink';
import { useServices } from '../services';
import { OpenTask, RunHistory, RunStatus } from './RunHistory';

const CAUSES = { schedule: 'On schedule', webhook: 'By a webhook', event: 'By an event' };

/** The history of a routine or a trigger. */
export function AutomationRuns({ kind, id }: { kind: AutomationRun['kind']; id: string }) {
  const { client } = useServices();
  const load = useCallback(() => client.call(`${kind}.runs`, { name: id }), [client, kind, id]);
  const runs = useLive(load, `${kind}s`);
  useTaskNews(runs);
  // A routine's run only opens a task, so how that went is the news.
  const told = runs.value?.map(run => {
    const status = (kind === 'routine' && run.actions[0]?.task_status) || run.status;
    return { status, run, id: run.id, started_at: run.started_at };
  });
  return (
    <RunHistory
      runs={{ ...runs, value: told }}
      summary={({ run }) => (kind === 'routine' && run.task_id ? causeOf(run) : run.detail)}
      detail={({ run }) => <RunDetail run={run} />}
    />
  );
}

/** Reads the runs again when one of their tasks moves on, which it may do while they are on their way. */
function useTaskNews({ value, pending, reload }: Loaded<AutomationRun[]>): void {
  const { client } = useServices();
  const heard = useRef(new Map<string | null, string | undefined>());
  const [news, count] = useReducer((last: number) => last + 1, 0);
  useEffect(
    () =>
      client.follow({
        failed: false,
        reset: () => undefined,
        receive(events) {
          const tasks = events.filter(each => each.type === 'task');
          for (const each of tasks) heard.current.set(each.task_id, each.task?.status);
          if (tasks.length) count();
        }
      }),
    [client]
  );
  useEffect(() => {
    if (pending) return;
    const latest = heard.current;
    heard.current = new Map();
    const actions = value?.flatMap(run => run.actions) ?? [];
    if (actions.some(it => latest.has(it.task_id) && latest.get(it.task_id) !== it.task_status)) reload();
  }, [news, value, pending, reload]);
}

function causeOf(run: AutomationRun): string {
  return run.cause === 'manual' ? `By ${run.started_by}` : CAUSES[run.cause];
}

function RunDetail({ run }: { run: AutomationRun }) {
  if (run.kind === 'routine') return run.task_id ? <OpenTask id={run.task_id} /> : <p>{run.detail}</p>;
  return (
    <>
      <p className="timon-hint">
        {causeOf(run)}
        {run.chain > 1 && `, as number ${run.chain} of a chain`}. {!run.actions.length && run.detail}
      </p>
      {run.actions.map((action, index) => (
        <Outcome key={index} action={action} />
      ))}
      {run.payload && Object.keys(run.payload).length > 0 && (
        <Fold summary="Payload">
          <pre className="timon-plain-output">{JSON.stringify(run.payload, null, 2)}</pre>
        </Fold>
      )}
    </>
  );
}

function Outcome({ action }: { action: ActionOutcome }) {
  const { task_id: task, task_status: status, detail } = action;
  const made = action.workflow_run_id ? (
    <PageLink page="workflows" target={{ item: detail, tab: 'History' }} otherwise={detail}>
      {detail}
    </PageLink>
  ) : (
    detail
  );
  return (
    <div className="timon-action-outcome">
      <RunStatus status={action.status} />
      <strong>{action.type === 'todo' ? 'To-do' : capitalised(action.type)}</strong>
      <span>
        {task && status ? <OpenTask id={task}>{detail}</OpenTask> : made}{' '}
        {task && <span className="timon-badge">{status ?? 'deleted'}</span>}
      </span>
      {action.output && <pre className="timon-plain-output">{action.output}</pre>}
    </div>
  );
}
