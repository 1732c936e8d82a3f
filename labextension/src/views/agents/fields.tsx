import type { Agent } from '../../api/generated';
import { SelectField, TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { Prose } from '../common/states';
import { useCatalogue } from '../services';
import { MODES } from './modes';
import type { Settings } from './settings';
import type { TabProps } from './tab';

export const MODE_OPTIONS = Object.entries(MODES).map(([mode, { label }]) => ({
  value: mode as Agent['permission_mode'],
  label
}));

/** Ties a field to one of the settings. */
export function bound<Key extends keyof Settings>({ settings, change }: TabProps, key: Key) {
  return { value: settings[key], onChange: (value: Settings[Key]) => change({ [key]: value }) };
}

export function PermissionFields(tab: TabProps) {
  const backend = useCatalogue().backends.find(candidate => candidate.name === tab.settings.backend);
  const lacking = useLacking('agents:privileged-config');
  return (
    <>
      <SelectField
        label="Permission mode"
        options={MODE_OPTIONS.map(option => ({
          ...option,
          disabled: !!lacking && option.value === 'bypass'
        }))}
        hint={MODES[tab.settings.permission_mode].meaning}
        {...bound(tab, 'permission_mode')}
      />
      <TextField
        label="Allowed tools"
        rows={2}
        code
        disabled={Boolean(lacking)}
        hint={lacking ?? 'Used without asking. One per line, such as `Bash(git log *)` or `Edit(docs/*)`.'}
        {...bound(tab, 'allowed_tools')}
      />
      <TextField
        label="Denied tools"
        rows={2}
        code
        hint="Refused in every mode, such as `WebFetch`."
        {...bound(tab, 'denied_tools')}
      />
      {backend?.capabilities.enforcement && (
        <p className="timon-notice">
          <Prose text={backend.capabilities.enforcement} />
        </p>
      )}
    </>
  );
}

export function ReportsToField(tab: TabProps) {
  const others = useCatalogue()
    .agents.filter(other => other.id !== tab.agent?.id)
    .map(({ name }) => ({ value: name, label: name }));
  return (
    <SelectField
      label="Reports to"
      options={[{ value: '', label: 'Nobody' }, ...others]}
      {...bound(tab, 'reports_to')}
    />
  );
}

export function RoleAndProjectFields(tab: TabProps) {
  return (
    <>
      <TextField label="Role" placeholder="Optional" {...bound(tab, 'role')} />
      <TextField label="Project" placeholder="Optional" {...bound(tab, 'project')} />
    </>
  );
}
