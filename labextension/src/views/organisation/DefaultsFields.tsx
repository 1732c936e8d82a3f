import type { Agent, RoleDefaultsOutput } from '../../api/generated';
import { ModelFields } from '../agents/ModelFields';
import { rulesIn } from '../agents/settings';
import { SelectField, TextField } from '../common/Field';
import { backendOption, modeOptions } from '../policy/choices';
import { useCatalogue } from '../services';
import { useProfiles } from '../vault/useVault';

/** As a form holds them: an empty string for what is unset, and one tool rule per line. */
export interface Defaults {
  backend: string;
  model: string;
  thinking: string;
  profile: string;
  permission_mode: Agent['permission_mode'] | '';
  allowed_tools: string;
  denied_tools: string;
}

export function defaultsOf(saved: Partial<RoleDefaultsOutput> = {}): Defaults {
  return {
    backend: saved.backend ?? '',
    model: saved.model ?? '',
    thinking: saved.thinking ?? '',
    profile: saved.profile ?? '',
    permission_mode: saved.permission_mode ?? '',
    allowed_tools: saved.allowed_tools?.join('\n') ?? '',
    denied_tools: saved.denied_tools?.join('\n') ?? ''
  };
}

export function asDefaults(form: Defaults): RoleDefaultsOutput {
  return {
    backend: form.backend || null,
    model: form.model || null,
    thinking: form.thinking || null,
    profile: form.profile || null,
    permission_mode: form.permission_mode || null,
    allowed_tools: form.allowed_tools.trim() ? rulesIn(form.allowed_tools) : null,
    denied_tools: form.denied_tools.trim() ? rulesIn(form.denied_tools) : null
  };
}

const UNSET = { value: '' as const, label: 'No default' };

export function DefaultsFields({
  value,
  change
}: {
  value: Defaults;
  change: (part: Partial<Defaults>) => void;
}) {
  const { backends, policy } = useCatalogue();
  const { value: profiles = [] } = useProfiles();
  const backend = backends.find(candidate => candidate.name === value.backend);
  const bound = <Key extends keyof Defaults>(key: Key) => ({
    value: value[key],
    onChange: (next: Defaults[Key]) => change({ [key]: next })
  });
  return (
    <div className="timon-field-pairs">
      {(profiles.length > 0 || value.profile) && (
        <SelectField
          label="Profile"
          value={value.profile}
          options={[UNSET, ...profiles.map(({ name }) => ({ value: name, label: name }))]}
          onChange={profile => change({ profile, backend: '', model: '', thinking: '' })}
        />
      )}
      <SelectField
        label="Backend"
        value={value.backend}
        options={[UNSET, ...backends.map(each => backendOption(each, each.title))]}
        onChange={name => change({ backend: name, model: '', thinking: '', profile: '' })}
      />
      {backend && (
        <ModelFields
          backend={backend}
          choice={value}
          onChange={({ model, thinking }) => change({ model, thinking })}
        />
      )}
      <SelectField
        label="Permission mode"
        options={[UNSET, ...modeOptions(policy)]}
        {...bound('permission_mode')}
      />
      <TextField label="Allowed tools" rows={2} code hint="One per line." {...bound('allowed_tools')} />
      <TextField label="Denied tools" rows={2} code hint="One per line." {...bound('denied_tools')} />
    </div>
  );
}
