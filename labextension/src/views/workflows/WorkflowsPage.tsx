import { useCallback } from 'react';

import type { WorkflowCard } from '../../api/generated';
import { AutomationPage, type Kind } from '../automations/AutomationPage';
import { InputForm } from '../automations/InputForm';
import { RunHistory, RunStatus } from '../automations/RunHistory';
import { useLive } from '../common/hooks';
import { lackOf, useLacking, useMe } from '../common/rights';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { DraftTab, NewWorkflow } from './DraftTab';
import { RunView } from './RunView';
import { VersionsTab } from './VersionsTab';

const RUNS_LISTED = 200;

function History({ name }: { name: string }) {
  const { client } = useServices();
  const load = useCallback(() => client.call('workflow.runs', { name, limit: RUNS_LISTED }), [client, name]);
  return (
    <RunHistory
      runs={useLive(load, 'workflows')}
      summary={run => [`Version ${run.version}, by ${run.started_by}`, run.detail].filter(Boolean).join('. ')}
      detail={run => <RunView id={run.id} />}
    />
  );
}

function standing({ version, unpublished, description }: WorkflowCard): string {
  const published = version ? `Version ${version}${unpublished ? ', edited since' : ''}` : 'Draft';
  return [published, description].filter(Boolean).join('. ');
}

export function WorkflowsPage({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const items = useLive(
    useCallback(() => client.call('workflow.list', {}), [client]),
    'workflows'
  );

  const me = useMe();
  const [lacking, mayNotRun] = [useLacking('workflows:manage'), useLacking('workflows:run')];
  const cannotRun = ({ version, enabled }: WorkflowCard) =>
    mayNotRun ?? (version ? (enabled ? undefined : 'It is switched off.') : 'Publish it first.');
  const show = ({ id }: WorkflowCard, tab: string) => onTarget({ item: id, tab });
  const kind: Kind<WorkflowCard> = {
    noun: 'workflow',
    icon: 'workflow',
    intro: (
      <p>
        A workflow is a graph of agents, tasks, notebooks, queries, conditions, approvals, notifications and
        webhooks. You edit a draft, and runs use the version that you publish.
      </p>
    ),
    lacking,
    detail: standing,
    aside: ({ waiting, last_status: last }) => last && <RunStatus status={waiting ? 'waiting' : last} />,
    setEnabled: ({ id }, on) => client.call(on ? 'workflow.enable' : 'workflow.disable', { name: id }),
    runNow: 'Run',
    cannotRun,
    tabs: {
      Draft: workflow => <DraftTab {...{ workflow, onTarget }} lacking={lacking ?? lackOf(me, workflow)} />,
      Run: workflow => (
        <InputForm
          fields={workflow.input}
          about={`This runs version ${workflow.version ?? 0}${workflow.unpublished ? ', not the draft' : ''}.`}
          obstacle={cannotRun(workflow)}
          run={input =>
            client.call('workflow.run', { name: workflow.id, input }).then(() => show(workflow, 'History'))
          }
        />
      ),
      History: workflow => <History name={workflow.id} />,
      Versions: workflow => (
        <VersionsTab
          workflow={workflow}
          lacking={lacking ?? lackOf(me, workflow)}
          onRestored={() => show(workflow, 'Draft')}
        />
      )
    },
    newForm: <NewWorkflow {...{ lacking, onTarget }} />
  };
  // One that waits for a person opens where they can answer.
  const go: typeof onTarget = (next, staying) => {
    const waiting = items.value?.find(each => each.id === next.item)?.waiting;
    onTarget(waiting && !next.tab ? { ...next, tab: 'History' } : next, staying);
  };

  return <AutomationPage {...{ items, kind, target }} onTarget={go} />;
}
