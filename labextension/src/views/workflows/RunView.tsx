import { useCallback, useState } from 'react';

import type { NodeRun, WorkflowRun } from '../../api/generated';
import { FlowGraph } from '../automations/FlowGraph';
import { asText, Values } from '../automations/InputForm';
import { OpenTask, RunStatus } from '../automations/RunHistory';
import { Button, LinkButton } from '../common/buttons';
import { download } from '../common/download';
import { TextField } from '../common/Field';
import { duration } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { lackOf, useMe } from '../common/rights';
import { Loading, Problem, Prose } from '../common/states';
import { attempt, useServices } from '../services';

const ROW_PIXELS = 102;
const TELLING: NodeRun['state'][] = ['waiting', 'failed', 'running'];

/** The node that says most about how the run stands. */
function telling({ nodes }: WorkflowRun): NodeRun | undefined {
  const done = nodes.filter(each => each.state === 'done').at(-1);
  return TELLING.map(state => nodes.find(each => each.state === state)).find(Boolean) ?? done ?? nodes[0];
}

export function RunView({ id }: { id: string }) {
  const { client, host } = useServices();
  const load = useCallback(() => client.call('workflow.status', { run_id: id }), [client, id]);
  const { value: run, error } = useLive(load, 'workflows');
  const [chosen, choose] = useState<string>();
  const lacking = lackOf(useMe(), { needs: 'workflows:run', owner: run?.owner });
  const task = useTask();
  if (!run) return error ? <Problem message={error} /> : <Loading />;
  const node = run.nodes.find(each => each.id === chosen) ?? telling(run);
  const cancel = async () => {
    const body = 'Its notebooks and missions are stopped, and its open tasks are cancelled.';
    if (await host.confirm({ title: 'Cancel this run?', body, action: 'Cancel the run' }))
      await client.call('workflow.cancel', { run_id: id });
  };
  const control = { title: lacking, disabled: Boolean(lacking) || task.busy };
  return (
    <div className="timon-flow-run">
      <div className="timon-flow-panes">
        <div className="timon-flow-frame" style={{ height: run.nodes.length * ROW_PIXELS + 20 }}>
          <FlowGraph
            label="Graph of the run"
            boxes={run.nodes.map(each => ({ id: each.id, kind: each.kind, status: each.state }))}
            links={run.edges}
            chosen={node?.id}
            onChoose={choose}
          />
        </div>
        {node && <NodeView key={node.id} runId={id} node={node} lacking={lacking} />}
      </div>
      <Values label="Run input" values={run.input} />
      <Values label="Run outputs" values={run.outputs} />
      <Problem message={task.error} />
      <div className="timon-actions">
        {!run.ended_at && (
          <Button {...control} onClick={() => task.run(cancel)}>
            Cancel the run…
          </Button>
        )}
        {(run.status === 'failed' || run.status === 'cancelled') && (
          <Button {...control} onClick={() => task.run(() => client.call('workflow.retry', { run_id: id }))}>
            Retry what is not done
          </Button>
        )}
        <span className="timon-hint">Run {id}</span>
      </div>
    </div>
  );
}

interface NodeProps {
  runId: string;
  node: NodeRun;
  lacking: string | undefined;
}

function NodeView({ runId, node, lacking }: NodeProps) {
  const { client, host } = useServices();
  const { agent, mission_id: missionId, started_at: start, ended_at: end } = node;
  const asks = node.kind === 'approval' && node.state === 'waiting';
  const withCopy = (use: (name: string, text: string) => unknown) => () =>
    attempt(host, async () => {
      const { name, text } = await client.call('workflow.notebook', { run_id: runId, node: node.id });
      await use(name, text);
    });
  return (
    <section className="timon-flow-node" aria-label={`Node ${node.id}`}>
      <div className="timon-actions">
        <h3>{node.id}</h3>
        <RunStatus status={node.state} />
        <span className="timon-hint">
          {[agent, start && end && duration(Date.parse(end) - Date.parse(start))].filter(Boolean).join(', ')}
        </span>
      </div>
      {node.state === 'failed' && <Problem message={node.detail} />}
      {node.state !== 'failed' && !asks && node.detail && (
        <p>
          <Prose text={node.detail} />
        </p>
      )}
      {asks && <Approval {...{ runId, node, lacking }} />}
      <div className="timon-actions timon-flow-links">
        {node.task_id && <OpenTask id={node.task_id} />}
        {agent && missionId && host.openChat && (
          <LinkButton onClick={() => attempt(host, () => host.openChat?.({ agent, missionId }))}>
            Open the mission
          </LinkButton>
        )}
        {node.notebook && host.viewNotebook && (
          <LinkButton onClick={withCopy((name, text) => host.viewNotebook?.(name, text))}>
            Open a copy of the executed notebook
          </LinkButton>
        )}
        {node.notebook && (
          <LinkButton onClick={withCopy((name, text) => download(name, text, 'application/x-ipynb+json'))}>
            Download it
          </LinkButton>
        )}
      </div>
      {!asks && <Values label="Input" values={node.input} />}
      <Values label="Output" values={node.output} />
    </section>
  );
}

function Approval({ runId, node, lacking }: NodeProps) {
  const { client } = useServices();
  const [note, setNote] = useState('');
  const task = useTask();
  const answer = (operation: 'workflow.approve' | 'workflow.reject') => ({
    title: lacking,
    disabled: Boolean(lacking) || task.busy,
    onClick: () => task.run(() => client.call(operation, { run_id: runId, node: node.id, note }))
  });
  return (
    <div className="timon-form timon-flow-approval">
      <strong>{asText(node.input?.title)}</strong>
      {Boolean(node.input?.body) && <p>{asText(node.input?.body)}</p>}
      <TextField label="Note" placeholder="Optional" value={note} onChange={setNote} />
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button look="primary" {...answer('workflow.approve')}>
          Approve
        </Button>
        <Button {...answer('workflow.reject')}>Reject</Button>
      </div>
    </div>
  );
}
