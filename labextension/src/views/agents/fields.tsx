import { SelectField, TextField } from '../common/Field';
import { named } from '../common/named';
import { PageLink } from '../common/PageLink';
import { useLacking } from '../common/rights';
import { Prose } from '../common/states';
import { projectNames } from '../organisation/projectNames';
import type { PageTarget } from '../page';
import { modeOptions, preapprovalLimit } from '../policy/choices';
import { LauncherField } from '../policy/LauncherField';
import { useCatalogue } from '../services';
import { MODES } from './modes';
import type { Settings } from './settings';
import type { TabProps } from './tab';

const ALLOWED_TOOLS = 'Used without asking. One per line, such as `Bash(git log *)` or `Edit(docs/*)`.';

/** Ties a field to one of the settings. */
export function bound<Key extends keyof Settings>({ settings, change }: TabProps, key: Key) {
  return { value: settings[key], onChange: (value: Settings[Key]) => change({ [key]: value }) };
}

export function PermissionFields(tab: TabProps) {
  const { backends, policy } = useCatalogue();
  const backend = backends.find(candidate => candidate.name === tab.settings.backend);
  const lacking = useLacking('agents:privileged-config');
  return (
    <>
      <SelectField
        label="Permission mode"
        options={modeOptions(policy).map(option => ({
          ...option,
          disabled: option.disabled || (!!lacking && option.value === 'bypass')
        }))}
        hint={MODES[tab.settings.permission_mode].meaning}
        {...bound(tab, 'permission_mode')}
      />
      <LauncherField {...bound(tab, 'launcher')} />
      <TextField
        label="Allowed tools"
        rows={2}
        code
        disabled={Boolean(lacking)}
        hint={lacking ?? `${ALLOWED_TOOLS} ${preapprovalLimit(policy) ?? ''}`}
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
  const { roles, projects, agents } = useCatalogue();
  const { role, project } = tab.settings;
  // The chosen one keeps the agent's own spelling.
  const options = (names: string[], chosen: string) =>
    ['', ...names].map(name => ({
      value: name.toLowerCase() === chosen.toLowerCase() ? chosen : name,
      label: name || 'None'
    }));
  const manage = (label: string, target: PageTarget) => (
    <PageLink page="roles" target={target}>
      {label}
    </PageLink>
  );
  const [known, recorded] = [named(roles, role), named(projects, project)];
  return (
    <>
      <SelectField
        label="Role"
        options={options(
          roles.map(each => each.name),
          role
        )}
        hint={
          <>
            {known?.description} {manage('Manage roles', known ? { role: known.name } : {})}
          </>
        }
        {...bound(tab, 'role')}
      />
      <SelectField
        label="Project"
        options={options(projectNames(projects, agents), project)}
        hint={
          recorded
            ? manage('Manage projects', { project: recorded.name })
            : manage('New project', { new: 'project' })
        }
        {...bound(tab, 'project')}
      />
    </>
  );
}
