import { useCallback } from 'react';

import type { Profile, Resolution } from '../../api/generated';
import { BackendField } from '../agents/BackendField';
import { LargeReadsFields } from '../agents/LargeReadsFields';
import { ModelFields } from '../agents/ModelFields';
import type { TabProps } from '../agents/tab';
import { Fact } from '../common/Fact';
import { SelectField } from '../common/Field';
import { useLive } from '../common/hooks';
import { PageLink } from '../common/PageLink';
import { Changeable } from '../common/readOnly';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { useProfiles } from './useVault';

function optionOf({ name, backend, model }: Profile) {
  return { value: name, label: `${name} (${[backend, model].filter(Boolean).join(', ')})` };
}

export function LlmTab({ agent, settings, change }: TabProps) {
  const { client } = useServices();
  const backend = useCatalogue().backends.find(candidate => candidate.name === settings.backend);
  const { value: profiles = [], error } = useProfiles();
  const { model, thinking, profile, fallback_profile, project } = settings;
  const [name, backendName] = [agent?.name, settings.backend];
  const resolved = useLive(
    useCallback(() => {
      const tried = { backend: backendName, model, thinking, profile, fallback_profile, project };
      return client.call('profile.resolve', { agent: name, ...tried });
    }, [client, name, backendName, model, thinking, profile, fallback_profile, project]),
    'profiles',
    'vault',
    'backends'
  );
  const mayNotManage = useLacking('agents:manage');
  const mayNotChoose = useLacking('agents:profile');
  const usual = profiles.find(each => each.default && each.backend === backendName);
  // One CLI's model names mean nothing to another.
  const movedTo = (backend: string) => {
    const readerStays = settings.reader_backend || backend === backendName;
    return { backend, model: '', thinking: '', reader_model: readerStays ? settings.reader_model : '' };
  };
  const follow = (chosen: string) => {
    const backend = profiles.find(each => each.name === chosen)?.backend ?? backendName;
    // The daemon moves the backend with the profile, and that is all that a developer may send.
    change({ profile: chosen, ...(mayNotManage ? {} : movedTo(backend)) });
  };
  const manage = (
    <PageLink page="vault" target={profile ? { profile } : {}}>
      Manage profiles
    </PageLink>
  );
  // A new agent's form stays short until there is a profile to choose.
  const withProfiles = Boolean(agent) || profiles.length > 0;
  return (
    <div className="timon-form">
      {withProfiles && (
        <Changeable unless={mayNotChoose}>
          <SelectField
            label="Profile"
            options={[
              { value: '', label: usual ? `The backend’s default (${usual.name})` : 'None' },
              ...profiles.map(optionOf)
            ]}
            hint={manage}
            error={error}
            value={profile}
            onChange={follow}
          />
        </Changeable>
      )}
      {!profile && <BackendField value={backendName} onChange={name => change(movedTo(name))} />}
      {backend && (!profile || model || thinking) && (
        <ModelFields
          backend={backend}
          choice={{ model, thinking }}
          inherited={profiles.find(each => each.name === resolved.value?.profile)}
          onChange={change}
        />
      )}
      {withProfiles && (
        <Changeable unless={mayNotChoose}>
          <SelectField
            label="At a usage limit"
            options={[
              { value: '', label: 'Stop' },
              ...profiles.map(optionOf).map(each => ({ ...each, label: `Go on with ${each.label}` }))
            ]}
            error={resolved.value?.fallback_problem ?? undefined}
            value={fallback_profile}
            onChange={fallback_profile => change({ fallback_profile })}
          />
          <Problem message={resolved.error} />
          {resolved.value && <NextMission resolved={resolved.value} />}
        </Changeable>
      )}
      {agent && <LargeReadsFields settings={settings} change={change} profiles={profiles} />}
    </div>
  );
}

function NextMission({ resolved }: { resolved: Resolution }) {
  const backend = useCatalogue().backends.find(candidate => candidate.name === resolved.backend);
  const facts = {
    Profile: resolved.profile ?? 'None',
    Backend: backend?.title ?? resolved.backend,
    Model: resolved.model ?? 'The backend’s default',
    Thinking: resolved.thinking ?? 'The model’s default',
    Key: resolved.credential
  };
  return (
    <section className="timon-tile" aria-label="Its next mission">
      <strong>Its next mission</strong>
      <dl className="timon-vault-facts">
        {Object.entries(facts).map(([name, fact]) => (
          <Fact key={name} name={name}>
            {fact}
          </Fact>
        ))}
      </dl>
      <Problem message={resolved.problem} />
    </section>
  );
}
