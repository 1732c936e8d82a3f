import { useCallback, useState } from 'react';
import { flushSync } from 'react-dom';

import type { Profile, Secret } from '../../api/generated';
import { BackendField } from '../agents/BackendField';
import { ModelFields } from '../agents/ModelFields';
import { Button, LinkButton } from '../common/buttons';
import { CheckField, TextField } from '../common/Field';
import { useLoaded } from '../common/hooks';
import { useMe } from '../common/rights';
import { Prose } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import type { PageProps } from '../page';
import { attempt, useCatalogue, useServices } from '../services';
import { Readiness } from '../setup/BackendTile';
import { type CredentialDraft, CredentialFields } from './CredentialFields';
import { withKey } from './keys';
import { VaultForm } from './VaultForm';

function draftOf(saved: Profile | undefined, backend: string) {
  const credential: CredentialDraft = {
    source: saved?.secret ? 'secret' : saved?.folder ? 'folder' : 'usual',
    key: '',
    secret: saved?.secret ?? '',
    folder: saved?.folder ?? '',
    variable: saved?.variable ?? ''
  };
  return {
    ...credential,
    name: saved?.name ?? '',
    backend: saved?.backend ?? backend,
    model: saved?.model ?? '',
    thinking: saved?.thinking ?? '',
    default: saved?.default ?? false,
    accounts: saved?.accounts.join(', ') ?? ''
  };
}

type Draft = ReturnType<typeof draftOf>;

interface ProfileFormProps extends Pick<PageProps, 'onTarget'> {
  /** Absent for a new one. */
  saved?: Profile;
  profiles: Profile[];
  secrets: Secret[];
}

export function ProfileForm({ saved, profiles, secrets, onTarget }: ProfileFormProps) {
  const services = useServices();
  const { client, host } = services;
  const { backends } = useCatalogue();
  const me = useMe()?.account;
  // Laid over what is saved, so that the form follows changes made elsewhere.
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const original = draftOf(saved, backends.find(each => each.installed && !each.forbidden)?.name ?? '');
  const draft = { ...original, ...edits };
  const changed = JSON.stringify(draft) !== JSON.stringify(original);
  useUnsavedChanges(changed);

  const change = (part: Partial<Draft>) => setEdits(last => ({ ...last, ...part }));
  const { source, key, ...settings } = draft;
  const backend = backends.find(each => each.name === draft.backend);
  const taken = !saved && profiles.some(each => each.name === draft.name.trim().toLowerCase());
  const put = (secret: string) =>
    client.call('profile.put', {
      ...settings,
      secret,
      folder: source === 'folder' ? draft.folder : '',
      variable: source === 'usual' ? '' : draft.variable,
      accounts: draft.accounts.split(/[\s,]+/)
    });
  const leaveFor = (profile?: string) => {
    // At once, so that leaving the form does not ask about it.
    flushSync(() => setEdits({}));
    onTarget(profile ? { profile } : {});
  };
  const submit = async () => {
    const saving =
      source === 'new'
        ? withKey(services, draft.name, key, put)
        : put(source === 'secret' ? draft.secret : '');
    leaveFor((await saving).name);
  };
  const remove = async () => {
    const body = 'Chats that began on it cannot go on. Its key and its folder are left alone.';
    if (!(await host.confirm({ title: `Remove the profile ${draft.name}?`, body, action: 'Remove' }))) return;
    await client.call('profile.rm', { name: draft.name });
    leaveFor();
  };
  const signsIn = { usual: true, new: key, secret: draft.secret, folder: draft.folder }[source];
  return (
    <VaultForm
      title={saved?.name ?? 'New profile'}
      action={saved ? 'Save' : 'Create'}
      ready={Boolean(changed && draft.name && signsIn) && !taken}
      locked={saved && me && saved.owner !== me ? `Only ${saved.owner} can change it.` : undefined}
      status={saved && changed ? 'Its agents follow from their next mission.' : undefined}
      submit={submit}
      remove={saved && remove}
      after={saved && <Standing key={saved.credential + saved.backend} profile={saved} />}
    >
      {!saved && (
        <TextField
          label="Name"
          code
          autoFocus
          placeholder="work"
          error={taken ? 'There is a profile of this name already.' : undefined}
          value={draft.name}
          onChange={name => change({ name })}
        />
      )}
      <BackendField
        value={draft.backend}
        onChange={backend =>
          change({ backend, model: '', thinking: '', source: 'usual', key: '', variable: '' })
        }
      />
      {backend && <ModelFields backend={backend} choice={draft} onChange={change} />}
      <CredentialFields backend={backend} secrets={secrets} draft={draft} change={change} />
      <div>
        <CheckField
          label="The default for this backend"
          value={draft.default}
          onChange={value => change({ default: value })}
        />
        <p className="timon-hint">Agents that name no profile take its sign-in, and what they leave blank.</p>
      </div>
      <TextField
        label="Also given to"
        placeholder="Nobody"
        hint="Other accounts, with commas between them, or `*` for everyone."
        value={draft.accounts}
        onChange={accounts => change({ accounts })}
      />
    </VaultForm>
  );
}

/** Who uses the saved profile, and whether it works. */
function Standing({ profile }: { profile: Profile }) {
  const { client, host } = useServices();
  const { name, agents, sign_in: signIn } = profile;
  const [asked, setAsked] = useState(false);
  const runCheck = useCallback(() => client.call('profile.check', { name }), [client, name]);
  const check = useLoaded(asked ? runCheck : null);
  return (
    <dl className="timon-vault-facts">
      <dt>Named by</dt>
      <dd className="timon-actions">
        {agents.length === 0 && 'No agent yet. Choose it on an agent’s LLM tab.'}
        {agents.map(agent => (
          <LinkButton key={agent} onClick={() => attempt(host, () => host.editAgent?.(agent, 'LLM'))}>
            {agent}
          </LinkButton>
        ))}
      </dd>
      {signIn && (
        <>
          <dt>To sign in</dt>
          <dd>
            <Prose text={`Run \`${signIn}\` in a terminal.`} />
          </dd>
        </>
      )}
      <dt>Sign-in</dt>
      <dd>{asked ? <Readiness check={check} /> : <Button onClick={() => setAsked(true)}>Check</Button>}</dd>
    </dl>
  );
}
