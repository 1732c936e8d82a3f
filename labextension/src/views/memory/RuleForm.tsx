import { type FormEvent, useState } from 'react';

import type { MemoryRule } from '../../api/generated';
import { Button } from '../common/buttons';
import { Field, SelectField, TextField } from '../common/Field';
import { Fields } from '../common/Fields';
import { capitalised } from '../common/format';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import { useCatalogue } from '../services';

export type RuleDraft = Pick<MemoryRule, 'scope' | 'target' | 'text'>;

const SCOPES: { value: RuleDraft['scope']; label: string }[] = [
  { value: 'agent', label: 'An agent' },
  { value: 'role', label: 'A role' },
  { value: 'project', label: 'A project' }
];

interface RuleFormProps {
  initial: RuleDraft;
  save: (draft: RuleDraft) => Promise<unknown>;
  onDone: () => void;
}

export function RuleForm({ initial, save, onDone }: RuleFormProps) {
  const { agents } = useCatalogue();
  const [draft, setDraft] = useState(initial);
  const task = useTask();
  useUnsavedChanges(draft.text !== initial.text);

  const targetsOf = (scope: RuleDraft['scope']) => [
    ...new Set(agents.flatMap(agent => agent[scope === 'agent' ? 'name' : scope] ?? []))
  ];
  const widen = (scope: RuleDraft['scope']) => {
    const from = agents.find(agent => initial.scope === 'agent' && agent.name === initial.target);
    const target = scope === initial.scope ? initial.target : scope === 'agent' ? '' : from?.[scope];
    setDraft({ ...draft, scope, target: target ?? '' });
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (!task.busy) task.run(() => save(draft).then(onDone));
  };
  return (
    <form className="timon-form" onSubmit={submit}>
      <Fields held={task.busy}>
        <TextField
          label="Rule"
          rows={3}
          autoFocus
          value={draft.text}
          onChange={text => setDraft({ ...draft, text })}
        />
        <div className="timon-fields">
          <SelectField label="For" options={SCOPES} value={draft.scope} onChange={widen} />
          <Field label={capitalised(draft.scope)}>
            {control => (
              <>
                <input
                  {...control}
                  list={`${control.id}-known`}
                  autoComplete="off"
                  value={draft.target}
                  onChange={event => setDraft({ ...draft, target: event.target.value })}
                />
                <datalist id={`${control.id}-known`}>
                  {targetsOf(draft.scope).map(name => (
                    <option key={name} value={name} />
                  ))}
                </datalist>
              </>
            )}
          </Field>
        </div>
      </Fields>
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button type="submit" look="primary" disabled={!draft.text.trim() || !draft.target.trim()}>
          Save the rule
        </Button>
        <Button onClick={onDone}>Cancel</Button>
      </div>
    </form>
  );
}
