import { useId } from 'react';

import { Field, SelectField } from '../common/Field';
import { projectNames } from '../organisation/projectNames';
import { useCatalogue } from '../services';
import type { Holder } from './session';

const SCOPES: { value: Holder['scope']; label: string }[] = [
  { value: 'daemon', label: 'All agents' },
  { value: 'project', label: 'A project' },
  { value: 'agent', label: 'An agent' }
];
const PERIODS: { value: Holder['per']; label: string }[] = [
  { value: 'day', label: 'Day' },
  { value: 'mission', label: 'Mission' }
];

interface HolderFieldsProps {
  holder: Holder;
  /** Why the project or agent was refused. */
  error?: string;
  onChange: (holder: Holder) => void;
}

/** Whom a new budget is for, and over what time. */
export function HolderFields({ holder, error, onChange }: HolderFieldsProps) {
  const { agents, projects } = useCatalogue();
  const listId = useId();

  const target = holder.target ?? '';
  const isUnused =
    target.trim() && !agents.some(each => each.project?.toLowerCase() === target.trim().toLowerCase());
  return (
    <div className="timon-fields">
      <SelectField
        label="For"
        autoFocus
        value={holder.scope}
        options={SCOPES}
        onChange={scope => onChange({ ...holder, scope, target: null })}
      />
      {holder.scope === 'agent' && (
        <SelectField
          label="Agent"
          value={target}
          error={error}
          options={[
            { value: '', label: agents.length ? 'Choose…' : 'There is none yet' },
            ...agents.map(({ name }) => ({ value: name, label: name }))
          ]}
          onChange={name => onChange({ ...holder, target: name })}
        />
      )}
      {holder.scope === 'project' && (
        <Field label="Project" error={error} hint={isUnused ? 'No agent is in this project yet.' : undefined}>
          {control => (
            <>
              <input
                {...control}
                list={listId}
                autoComplete="off"
                value={target}
                onChange={event => onChange({ ...holder, target: event.target.value })}
              />
              <datalist id={listId}>
                {projectNames(projects, agents).map(project => (
                  <option key={project} value={project} />
                ))}
              </datalist>
            </>
          )}
        </Field>
      )}
      <SelectField
        label="Per"
        value={holder.per}
        options={PERIODS}
        hint={holder.per === 'day' ? "From the server's midnight" : 'Each mission by itself'}
        onChange={per => onChange({ ...holder, per })}
      />
    </div>
  );
}
