import type { Profile, Secret } from '../../api/generated';
import { type Loaded, useKept } from '../common/hooks';
import { Listing } from '../common/Listing';
import { useLacking } from '../common/rights';
import { Split, SplitEntry, SplitGroup } from '../common/Split';
import { Loading, Placeholder, Problem } from '../common/states';
import type { PageProps, PageTarget } from '../page';
import { ProfileForm } from './ProfileForm';
import { SecretForm } from './SecretForm';
import { audienceOf, scopeOf, useProfiles, useSecrets } from './useVault';

function isChosen(secret: Secret, target: PageTarget): boolean {
  const { project, agent } = scopeOf(secret);
  return secret.name === target.secret && project === target.project && agent === target.agent;
}

/** The target is `{ profile }`, `{ secret }` with its `project` or `agent`, or `{ form }` with either word. */
export function VaultPage(page: PageProps) {
  const [loaded, secrets] = [useProfiles(), useSecrets()];
  return (
    <Listing loaded={loaded} failure="The profiles cannot be read">
      {profiles => <Listed {...page} {...{ profiles, secrets }} />}
    </Listing>
  );
}

function Listed({
  target,
  onTarget,
  profiles,
  secrets
}: PageProps & { profiles: Profile[]; secrets: Loaded<Secret[]> }) {
  const lacking = useLacking('vault:manage');
  const kept = useKept(secrets.value);
  if (!(kept ?? secrets.error ?? lacking)) return <Loading />;

  const stored = lacking ? [] : (kept ?? []);
  const list = (
    <>
      <SplitGroup
        title="Secrets"
        add="New secret"
        needs="vault:manage"
        onAdd={() => onTarget({ form: 'secret' })}
      >
        <Problem message={secrets.error} />
        {lacking && <p className="timon-hint">{lacking}</p>}
        {secrets.value?.length === 0 && <p className="timon-hint">None yet.</p>}
        {stored.map(secret => (
          <SplitEntry
            key={`${secret.name} ${audienceOf(secret)}`}
            title={secret.name}
            aside={secret.variable ? 'variable' : 'key only'}
            detail={[`For ${audienceOf(secret)}`, ...secret.used_by].join(' · ')}
            chosen={isChosen(secret, target)}
            onChoose={() => onTarget({ secret: secret.name, ...scopeOf(secret) })}
          />
        ))}
      </SplitGroup>
      <SplitGroup
        title="Model profiles"
        add="New profile"
        needs="vault:manage"
        onAdd={() => onTarget({ form: 'profile' })}
      >
        {profiles.length === 0 && <p className="timon-hint">None yet.</p>}
        {profiles.map(({ name, backend, model, thinking, ...profile }) => (
          <SplitEntry
            key={name}
            title={name}
            aside={profile.default && 'default'}
            detail={[backend, model, thinking].filter(Boolean).join(' · ')}
            chosen={name === target.profile}
            onChoose={() => onTarget({ profile: name })}
          />
        ))}
      </SplitGroup>
    </>
  );
  return (
    <div className="timon-view">
      <Split
        list={list}
        chosen={Boolean(target.secret ?? target.profile ?? target.form)}
        backLabel="Secrets and profiles"
        onBack={() => onTarget({})}
      >
        <Chosen
          key={JSON.stringify(target)}
          target={target}
          onTarget={onTarget}
          profiles={profiles}
          secrets={stored}
        />
      </Split>
    </div>
  );
}

function Chosen({ target, profiles, ...shared }: PageProps & { profiles: Profile[]; secrets: Secret[] }) {
  const secret = shared.secrets.find(each => isChosen(each, target));
  const profile = profiles.find(each => each.name === target.profile);
  if (secret || target.form === 'secret') return <SecretForm {...shared} saved={secret} />;
  if (profile || target.form === 'profile')
    return <ProfileForm {...shared} saved={profile} profiles={profiles} />;
  return (
    <Placeholder icon="key" title="Vault and profiles">
      <p>
        A secret reaches missions as an environment variable, and is masked in all that Timon records and
        shows.
      </p>
      <p>A profile names a backend, a model and a key or an account, for any number of agents to follow.</p>
    </Placeholder>
  );
}
