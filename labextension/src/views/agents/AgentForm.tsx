import { type FormEvent, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Button } from '../common/buttons';
import { CheckField, SelectField, TextField } from '../common/Field';
import { Fold } from '../common/Fold';
import { useTask } from '../common/hooks';
import { Problem, Prose } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import { useCatalogue, useServices } from '../services';
import { BackendField } from './BackendField';
import { ModelFields } from './ModelFields';
import { MODES } from './modes';
import { NameField } from './NameField';
import { asArguments, changesBetween, type Settings } from './settings';

const MODE_OPTIONS = Object.entries(MODES).map(([mode, { label }]) => ({
  value: mode as Agent['permission_mode'],
  label
}));

interface AgentFormProps {
  /** Absent for a new agent. */
  agent?: Agent;
  initial: Settings;
  onSaved: (agent: Agent) => void;
  onCancel: () => void;
}

export function AgentForm({ agent, initial, onSaved, onCancel }: AgentFormProps) {
  const { client, catalogue } = useServices();
  const { agents, backends } = useCatalogue();
  const [original] = useState(initial);
  const [settings, setSettings] = useState(initial);
  const [name, setName] = useState('');
  const task = useTask();

  const backend = backends.find(candidate => candidate.name === settings.backend);
  const changes = changesBetween(original, settings);
  const changed = name !== '' || Object.keys(changes).length > 0;
  useUnsavedChanges(changed);

  const change = (part: Partial<Settings>) => setSettings(last => ({ ...last, ...part }));
  const bind = <Key extends keyof Settings>(key: Key) => ({
    value: settings[key],
    onChange: (value: Settings[Key]) => change({ [key]: value })
  });
  const save = (event: FormEvent) => {
    event.preventDefault();
    // The button stays enabled meanwhile, so that it keeps the keyboard if saving fails.
    if (task.busy) return;
    task.run(async () => {
      const { cwd, backend } = settings;
      const saved = agent
        ? await client.call('agent.update', { name: agent.name, ...asArguments(changes) })
        : await client.call('agent.create', { name, ...asArguments(changes), cwd, backend });
      await catalogue.refresh();
      onSaved(saved);
    });
  };
  const superiors = agents
    .filter(other => other.id !== agent?.id)
    .map(({ name }) => ({ value: name, label: name }));

  return (
    <form className="timon-view" onSubmit={save}>
      <div className="timon-body timon-form">
        {!agent && <NameField name={name} onChange={setName} />}
        <TextField label="Description" placeholder="Optional" {...bind('description')} />
        <TextField label="Working folder" code {...bind('cwd')} />
        <BackendField
          value={settings.backend}
          onChange={name => change({ backend: name, model: '', thinking: '' })}
        />
        {backend && (
          <ModelFields
            backend={backend}
            choice={{ model: settings.model, thinking: settings.thinking }}
            onChange={change}
          />
        )}
        <TextField
          label="Prompt"
          rows={5}
          placeholder="What this agent is for, and how it should work."
          {...bind('prompt')}
        />
        <SelectField
          label="Permission mode"
          options={MODE_OPTIONS}
          hint={MODES[settings.permission_mode].meaning}
          {...bind('permission_mode')}
        />
        <TextField
          label="Allowed tools"
          rows={2}
          code
          hint="Used without asking. One per line, such as `Bash(git log *)` or `Edit(docs/*)`."
          {...bind('allowed_tools')}
        />
        <TextField
          label="Denied tools"
          rows={2}
          code
          hint="Refused in every mode, such as `WebFetch`."
          {...bind('denied_tools')}
        />
        {backend?.capabilities.enforcement && (
          <p className="timon-notice">
            <Prose text={backend.capabilities.enforcement} />
          </p>
        )}
        <Fold summary={<strong>More</strong>}>
          <div className="timon-form">
            <TextField label="Role" placeholder="Optional" {...bind('role')} />
            <TextField label="Project" placeholder="Optional" {...bind('project')} />
            <SelectField
              label="Reports to"
              options={[{ value: '', label: 'Nobody' }, ...superiors]}
              {...bind('reports_to')}
            />
            <CheckField label="Needs a git repository" {...bind('needs_repository')} />
            <CheckField label="Include my global instructions" {...bind('global_instructions')} />
          </div>
        </Fold>
      </div>
      <div className="timon-form-foot">
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={agent ? !changed : !name}>
            {agent ? 'Save' : 'Create'}
          </Button>
          <Button onClick={onCancel}>Cancel</Button>
        </div>
      </div>
    </form>
  );
}
