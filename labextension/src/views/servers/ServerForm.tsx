import { useState } from 'react';

import type { McpServer } from '../../api/generated';
import { CheckField, Field, SelectField, TextField } from '../common/Field';
import { Fold } from '../common/Fold';
import { useLacking } from '../common/rights';
import { SavingForm } from '../common/SavingForm';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { pairsOf, SecretPairs, secretType, valuesOf } from './SecretPairs';
import { PRIVILEGED } from './wording';

const TRANSPORTS: { value: McpServer['transport']; label: string }[] = [
  { value: 'stdio', label: 'A program that Timon starts (stdio)' },
  { value: 'http', label: 'A URL (HTTP)' },
  { value: 'sse', label: 'A URL of an older server (SSE)' }
];

function formOf(server?: McpServer) {
  return {
    name: server?.name ?? '',
    description: server?.description ?? '',
    transport: server?.transport ?? 'stdio',
    program: server?.command[0] ?? '',
    arguments: server?.command.slice(1).join('\n') ?? '',
    cwd: server?.cwd ?? '',
    env: pairsOf(server?.env),
    url: server?.url ?? '',
    headers: pairsOf(server?.headers),
    issuer: server?.issuer ?? '',
    client_id: server?.client_id ?? '',
    client_secret: server?.client_secret ?? '',
    scopes: server?.scopes.join(' ') ?? '',
    default_groups: server?.default_groups ?? ['read', 'write']
  };
}

type Form = ReturnType<typeof formOf>;
type FieldsProps = { form: Form; change: (part: Partial<Form>) => void };

function settingsOf(form: Form) {
  const { description, default_groups, cwd, url, issuer, client_id, client_secret } = form;
  const shared = { description, default_groups };
  if (form.transport === 'stdio') {
    const command = [form.program, ...form.arguments.split('\n')].map(word => word.trim()).filter(Boolean);
    if (!form.program.trim()) throw new Error('Give the program that starts the server.');
    return { ...shared, command, cwd, env: valuesOf(form.env) };
  }
  if (!url.trim()) throw new Error('Give the server’s URL.');
  const app = { issuer, client_id, client_secret, scopes: form.scopes.split(/[\s,]+/).filter(Boolean) };
  return { ...shared, ...app, url, headers: valuesOf(form.headers), sse: form.transport === 'sse' };
}

/** The others may have changed elsewhere, or not survive the form, like an argument of several lines. */
function changedSettings(initial: Form, form: Form) {
  const before = new Map(Object.entries(settingsOf(initial)));
  return Object.fromEntries(
    Object.entries(settingsOf(form)).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(before.get(key))
    )
  );
}

export function ServerForm({ server, onTarget }: { server?: McpServer } & Pick<PageProps, 'onTarget'>) {
  const { client } = useServices();
  const [initial] = useState(() => formOf(server));
  const [form, setForm] = useState(initial);
  const change = (part: Partial<Form>) => setForm(last => ({ ...last, ...part }));
  const save = async () => {
    const [name, check] = [form.name.trim(), false];
    await (server
      ? client.call('server.update', {
          ...changedSettings(initial, form),
          name: server.name,
          new_name: name,
          check
        })
      : client.call('server.add', { ...settingsOf(form), name, check }));
    return { server: name };
  };
  const Fields = form.transport === 'stdio' ? ProgramFields : UrlFields;
  return (
    <SavingForm
      title={server ? `Edit ${server.name}` : 'Add a server'}
      action={server ? 'Save' : 'Add'}
      changed={JSON.stringify(form) !== JSON.stringify(initial)}
      lacking={useLacking(PRIVILEGED)}
      save={save}
      back={{ server: server?.name }}
      onTarget={onTarget}
    >
      <TextField
        label="Name"
        code
        autoFocus
        placeholder="browser"
        error={/[^a-z0-9-]/.test(form.name) ? 'Use only lowercase letters, digits and -.' : undefined}
        value={form.name}
        onChange={name => change({ name })}
      />
      <TextField
        label="Description"
        value={form.description}
        onChange={description => change({ description })}
      />
      <SelectField
        label="Reached by"
        value={form.transport}
        options={TRANSPORTS}
        onChange={transport => change({ transport })}
      />
      <Fields form={form} change={change} />
      <div className="timon-field" role="group" aria-label="Attaching grants">
        <label>Attaching grants</label>
        {(['read', 'write'] as const).map(group => (
          <CheckField
            key={group}
            label={`Its ${group} tools`}
            value={form.default_groups.includes(group)}
            onChange={on =>
              change({
                default_groups: [
                  ...form.default_groups.filter(each => each !== group),
                  ...(on ? [group] : [])
                ].sort()
              })
            }
          />
        ))}
      </div>
    </SavingForm>
  );
}

function ProgramFields({ form, change }: FieldsProps) {
  return (
    <>
      <TextField
        label="Program"
        code
        placeholder="npx"
        value={form.program}
        onChange={program => change({ program })}
      />
      <TextField
        label="Arguments"
        code
        rows={4}
        placeholder={'-y\n@playwright/mcp\n--user-data-dir=${AGENT_FOLDER}/browser'}
        hint="One on each line. `${AGENT_FOLDER}` is the agent’s own folder, and `${WORKING_FOLDER}` the one it works in."
        value={form.arguments}
        onChange={text => change({ arguments: text })}
      />
      <TextField
        label="Start it in"
        code
        placeholder="A folder of its own"
        value={form.cwd}
        onChange={cwd => change({ cwd })}
      />
      <SecretPairs noun="Variable" example="API_KEY" pairs={form.env} onChange={env => change({ env })} />
    </>
  );
}

function UrlFields({ form, change }: FieldsProps) {
  return (
    <>
      <TextField
        label="URL"
        code
        placeholder="https://example.org/mcp"
        hint="If the server asks for a sign-in, you are offered one after saving."
        value={form.url}
        onChange={url => change({ url })}
      />
      <SecretPairs
        noun="Header"
        example="Authorization"
        pairs={form.headers}
        onChange={headers => change({ headers })}
      />
      <Fold summary="Sign in with an app of your own" initiallyOpen={Boolean(form.client_id || form.scopes)}>
        <div className="timon-form">
          <TextField
            label="Issuer"
            code
            hint="Needed only where Timon cannot register itself. The sign-in then names the issuer and the redirect URI."
            value={form.issuer}
            onChange={issuer => change({ issuer })}
          />
          <TextField
            label="Client ID"
            code
            value={form.client_id}
            onChange={client_id => change({ client_id })}
          />
          <Field label="Client secret">
            {control => (
              <input
                {...control}
                type={secretType(form.client_secret)}
                autoComplete="new-password"
                value={form.client_secret}
                onChange={event => change({ client_secret: event.target.value })}
              />
            )}
          </Field>
          <TextField
            label="Scopes"
            code
            placeholder="Those that the server suggests"
            value={form.scopes}
            onChange={scopes => change({ scopes })}
          />
        </div>
      </Fold>
    </>
  );
}
