import { useState } from 'react';
import { flushSync } from 'react-dom';

import type { Secret } from '../../api/generated';
import { useEdits } from '../common/edits';
import { CheckField, SelectField, TextField } from '../common/Field';
import { useUnsavedChanges } from '../common/unsaved';
import { projectNames } from '../organisation/projectNames';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { audienceOf, scopeOf } from './useVault';
import { ValueField } from './ValueField';
import { VaultForm } from './VaultForm';

const SCOPES: { value: Secret['scope']; label: string }[] = [
  { value: 'all', label: 'Everyone' },
  { value: 'project', label: 'A project' },
  { value: 'agent', label: 'An agent' }
];

interface SecretFormProps extends Pick<PageProps, 'onTarget'> {
  /** Absent for a new one. */
  saved?: Secret;
  secrets: Secret[];
}

export function SecretForm({ saved, secrets, onTarget }: SecretFormProps) {
  const { client, host } = useServices();
  const { agents, projects } = useCatalogue();
  const [draft, setDraft] = useState({ name: '', scope: 'all' as Secret['scope'], target: '' });
  const [value, setValue] = useState('');
  const form = useEdits({ variable: saved?.variable ?? true });
  const { variable } = form.values;
  const [stored, setStored] = useState(false);
  const changed = value !== '' || (saved !== undefined && form.changed);
  useUnsavedChanges(value !== '');

  const { name, scope, target } = saved ?? draft;
  const place = { name, ...scopeOf({ scope, target }) };
  const replaces = secrets.some(
    each => each.name === name.trim() && each.scope === scope && (each.target ?? '') === target?.toLowerCase()
  );
  const submit = async () => {
    const secret = await client.call('vault.put', { ...place, value: value || '***', variable });
    // At once, so that leaving the form does not ask about it.
    flushSync(() => setValue(''));
    setStored(true);
    onTarget({ secret: secret.name, ...scopeOf(secret) });
  };
  const remove = async () => {
    const users = saved?.used_by.length ? ` It is the key of ${saved.used_by.join(', ')}.` : '';
    const body = `Its value is lost, and no longer masked in what agents say from now on.${users}`;
    if (!(await host.confirm({ title: `Remove the secret ${name}?`, body, action: 'Remove' }))) return;
    await client.call('vault.rm', place);
    flushSync(() => setValue(''));
    onTarget({});
  };
  const choices = scope === 'agent' ? agents.map(each => each.name) : projectNames(projects, agents);
  return (
    <VaultForm
      title={saved?.name ?? 'New secret'}
      action={saved && !value ? 'Save' : saved || replaces ? 'Replace' : 'Store'}
      ready={Boolean(name && changed && (scope === 'all' || target))}
      submit={submit}
      remove={saved && remove}
      status={stored && !changed ? 'Stored.' : undefined}
    >
      {saved ? (
        <dl className="timon-vault-facts">
          <dt>For</dt>
          <dd>{audienceOf(saved)}</dd>
          <dt>Key of</dt>
          <dd>{saved.used_by.join(', ') || 'no profile or gateway'}</dd>
          <dt>Stored</dt>
          <dd>
            {new Date(saved.updated_at).toLocaleString()}, by {saved.updated_by}
          </dd>
        </dl>
      ) : (
        <>
          <TextField
            label="Name"
            code
            autoFocus
            placeholder="GITHUB_TOKEN"
            hint={replaces && 'There is one of this name already. Its value will be replaced.'}
            value={name}
            onChange={name => setDraft({ ...draft, name })}
          />
          <SelectField
            label="For"
            options={SCOPES}
            hint="Of two secrets with one name, an agent gets the narrower."
            value={scope}
            onChange={scope => setDraft({ name, scope, target: '' })}
          />
          {scope !== 'all' && (
            <SelectField
              label={scope === 'agent' ? 'Agent' : 'Project'}
              options={['', ...choices].map(each => ({ value: each, label: each || 'Choose…' }))}
              hint={choices.length === 0 && 'There is no project yet.'}
              value={draft.target}
              onChange={target => setDraft({ ...draft, target })}
            />
          )}
        </>
      )}
      <ValueField
        label={saved ? 'New value' : 'Value'}
        hint="It is never shown again, and reads as `***` wherever it turns up."
        value={value}
        onChange={setValue}
      />
      <div>
        <CheckField label="Give it to missions as a variable" {...form.bound('variable')} />
        <p className="timon-hint">
          Switch this off for a key that only a profile, a gateway or an MCP server should use.
        </p>
      </div>
    </VaultForm>
  );
}
