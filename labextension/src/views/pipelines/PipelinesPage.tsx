import { useCallback } from 'react';

import type { Pipeline } from '../../api/generated';
import { AutomationPage, type Kind } from '../automations/AutomationPage';
import { type InputField, InputForm, Values } from '../automations/InputForm';
import { OpenTask, RunHistory, RunStatus } from '../automations/RunHistory';
import { Button } from '../common/buttons';
import { counted } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { lackOf, useLacking, useMe } from '../common/rights';
import { Loading, Problem } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { PipelineForm } from './PipelineForm';

const RUNS_LISTED = 200;

function Steps({ id, lacking }: { id: string; lacking: string | undefined }) {
  const { client, host } = useServices();
  const load = useCallback(() => client.call('pipeline.run_status', { run_id: id }), [client, id]);
  const { value: run, error } = useLive(load, 'pipelines');
  const task = useTask();
  if (!run) return error ? <Problem message={error} /> : <Loading />;
  const cancel = async () => {
    const question = { title: 'Cancel this run?', body: 'Its open tasks are cancelled.' };
    if (await host.confirm({ ...question, action: 'Cancel the run' }))
      await client.call('pipeline.cancel', { run_id: id });
  };
  return (
    <div className="timon-flow-run">
      <ol className="timon-flow-results" aria-label="Steps of the run">
        {run.steps.map(step => (
          <li key={step.id}>
            <div className="timon-actions timon-flow-links">
              <OpenTask id={step.task_id}>{step.id}</OpenTask>
              <RunStatus status={step.status} />
              <span className="timon-hint">
                {[step.agent, step.deps_on.length && `after ${step.deps_on.join(', ')}`]
                  .filter(Boolean)
                  .join(', ')}
              </span>
            </div>
            <p>{step.detail ?? step.result}</p>
          </li>
        ))}
      </ol>
      <Values label="Run input" values={run.input} />
      <Problem message={task.error} />
      <div className="timon-actions">
        {!run.ended_at && (
          <Button
            owner={run.owner}
            title={lacking}
            disabled={Boolean(lacking) || task.busy}
            onClick={() => task.run(cancel)}
          >
            Cancel the run…
          </Button>
        )}
        <span className="timon-hint">Run {id}</span>
      </div>
    </div>
  );
}

function History({ name, lacking }: { name: string; lacking: string | undefined }) {
  const { client } = useServices();
  const load = useCallback(() => client.call('pipeline.runs', { name, limit: RUNS_LISTED }), [client, name]);
  return (
    <RunHistory
      runs={useLive(load, 'pipelines')}
      summary={run => `By ${run.started_by}`}
      detail={run => <Steps id={run.id} lacking={lacking} />}
    />
  );
}

/** A value that a prompt reaches into, as in `{{input.order.id}}`, is asked for as JSON. */
function fieldsOf({ input_keys, steps }: Pipeline): InputField[] {
  const isNested = (name: string) => steps.some(step => step.prompt.includes(`input.${name}.`));
  return input_keys.map(name => ({ name, type: isNested(name) ? 'object' : 'string' }));
}

export function PipelinesPage({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const items = useLive(
    useCallback(() => client.call('pipeline.list', {}), [client]),
    'pipelines'
  );

  const lacking = useLacking('kanban:write');
  const me = useMe();
  const cannotRun = ({ enabled }: Pipeline) => lacking ?? (enabled ? undefined : 'It is switched off.');
  const kind: Kind<Pipeline> = {
    noun: 'pipeline',
    icon: 'pipeline',
    intro: (
      <p>
        A pipeline is a saved set of steps. A run opens one task on the board for each, and a step is given
        the results of those that it waits for.
      </p>
    ),
    lacking,
    detail: ({ steps, description }) =>
      [counted(steps.length, 'step'), description].filter(Boolean).join('. '),
    aside: ({ last_status: last }) => last && <RunStatus status={last} />,
    setEnabled: ({ id }, on) => client.call(on ? 'pipeline.enable' : 'pipeline.disable', { name: id }),
    runNow: 'Run',
    cannotRun,
    tabs: {
      Steps: pipeline => (
        <PipelineForm {...{ pipeline, onTarget }} lacking={lacking ?? lackOf(me, pipeline)} />
      ),
      Run: pipeline => (
        <InputForm
          fields={fieldsOf(pipeline)}
          about={`This opens ${counted(pipeline.steps.length, 'task')} on the board.`}
          obstacle={cannotRun(pipeline)}
          run={async input => {
            await client.call('pipeline.run', { name: pipeline.id, input });
            onTarget({ item: pipeline.id, tab: 'History' });
          }}
        />
      ),
      History: pipeline => <History name={pipeline.id} lacking={lacking} />
    },
    newForm: <PipelineForm {...{ lacking, onTarget }} />
  };

  return <AutomationPage {...{ items, kind, target, onTarget }} />;
}
