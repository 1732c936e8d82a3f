import { useCallback } from 'react';

import { AgentField, ProjectField, TaskKindField } from '../automations/fields';
import { IconButton } from '../common/buttons';
import { CheckField, NumberField, SelectField, TextField } from '../common/Field';
import { capitalised } from '../common/format';
import { useLive } from '../common/hooks';
import { useServices } from '../services';
import { ACTION_LABELS, type ActionDraft } from './drafts';

const TYPES = Object.entries(ACTION_LABELS).map(([value, label]) => ({
  value: value as ActionDraft['type'],
  label
}));
const LEVELS = (['info', 'success', 'warning', 'error'] as const).map(value => ({
  value,
  label: capitalised(value)
}));

interface Props {
  action: ActionDraft;
  change: (part: Partial<ActionDraft>) => void;
}

export function ActionFields(props: Props & { number: number; remove?: () => void }) {
  const { action, change, number, remove } = props;
  return (
    <section className="timon-form timon-action" aria-label={`Action ${number}`}>
      <div className="timon-action-head">
        <SelectField label="Do" options={TYPES} value={action.type} onChange={type => change({ type })} />
        {remove && <IconButton icon="close" label={`Remove action ${number}`} onClick={remove} />}
      </div>
      <Settings action={action} change={change} />
    </section>
  );
}

function Settings({ action, change }: Props) {
  const bound = <Key extends keyof ActionDraft>(key: Key) => ({
    value: action[key],
    onChange: (value: ActionDraft[Key]) => change({ [key]: value })
  });
  if (action.type === 'workflow') return <WorkflowSettings action={action} change={change} />;
  if (action.type === 'webhook')
    return (
      <>
        <TextField
          label="URL"
          code
          placeholder="https://example.org/hook"
          hint="For a URL that is itself a secret, keep it in the vault and write `${NAME}`."
          {...bound('url')}
        />
        <TextField
          label="JSON to send"
          code
          rows={3}
          placeholder={'{"text": "Order {order.id} failed"}'}
          hint="Leave it empty to pass on the whole payload."
          {...bound('json')}
        />
      </>
    );
  if (action.type === 'script')
    return (
      <>
        <TextField
          label="Command"
          code
          rows={3}
          placeholder="python on_order.py"
          hint="It runs under your account. It takes no placeholders: the payload is JSON on its standard input."
          {...bound('command')}
        />
        <div className="timon-side-by-side-fields">
          <TextField label="Folder" code placeholder="~" {...bound('cwd')} />
          <NumberField label="Time limit, in seconds" min={1} max={3600} {...bound('timeout')} />
        </div>
      </>
    );
  const isTask = action.type === 'task';
  return (
    <>
      <TextField label="Title" {...bound('title')} />
      <TextField label={isTask ? 'Prompt' : 'Text'} rows={3} {...bound('body')} />
      <div className="timon-side-by-side-fields">
        {isTask && (
          <AgentField none="Whoever has the role" kind={bound('task_type').value} {...bound('agent')} />
        )}
        {action.type === 'notify' ? (
          <SelectField label="Level" options={LEVELS} {...bound('level')} />
        ) : (
          <ProjectField none={isTask ? "The agent's own" : 'None'} {...bound('project')} />
        )}
        {isTask && <TaskKindField {...bound('task_type')} />}
      </div>
      {isTask && <CheckField label="Leave it in the backlog until I start it" {...bound('backlog')} />}
    </>
  );
}

function WorkflowSettings({ action, change }: Props) {
  const { client } = useServices();
  const load = useCallback(() => client.call('workflow.list', {}), [client]);
  const workflows = useLive(load, 'workflows').value ?? [];
  const inputs = workflows.find(each => each.name === action.workflow)?.input ?? [];
  return (
    <>
      <SelectField
        label="Workflow"
        options={[
          { value: '', label: 'Choose one' },
          ...workflows.map(({ name, version }) => ({
            value: name,
            label: version ? name : `${name} (draft)`
          }))
        ]}
        value={action.workflow}
        onChange={workflow => change({ workflow })}
      />
      <TextField
        label="Input, as JSON"
        code
        rows={3}
        placeholder={'{"order": "{order.id}"}'}
        hint={
          inputs.length ? `It takes ${inputs.map(each => `${each.name} (${each.type})`).join(', ')}.` : ''
        }
        value={action.json}
        onChange={json => change({ json })}
      />
    </>
  );
}
