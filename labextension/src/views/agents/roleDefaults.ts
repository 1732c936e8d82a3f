import type { CatalogueState } from '../../api/catalogue';
import type { Project, RoleDefaultsOutput } from '../../api/generated';
import { named } from '../common/named';
import { cappedMode, requiredLauncher } from '../policy/choices';
import type { Settings } from './settings';

export function defaultsIn(project: Project | undefined, role: string): RoleDefaultsOutput | undefined {
  return project?.role_defaults[role] as RoleDefaultsOutput | undefined;
}

function overlaid(settings: Settings, defaults: RoleDefaultsOutput | undefined): Settings {
  if (!defaults) return settings;
  // A model belongs to its backend or profile.
  const replacesModel = defaults.profile ?? (defaults.backend && defaults.backend !== settings.backend);
  const kept = replacesModel ? { model: '', thinking: '', profile: '' } : settings;
  return {
    ...settings,
    backend: defaults.backend ?? settings.backend,
    model: defaults.model ?? kept.model,
    thinking: defaults.thinking ?? kept.thinking,
    profile: defaults.profile ?? (defaults.model ? '' : kept.profile),
    permission_mode: defaults.permission_mode ?? settings.permission_mode,
    allowed_tools: defaults.allowed_tools?.join('\n') ?? settings.allowed_tools,
    denied_tools: defaults.denied_tools?.join('\n') ?? settings.denied_tools
  };
}

/** What a new agent's form starts from with that role and project, so that it shows what will be saved. */
export function withDefaults(blank: Settings, { roles, projects, policy }: CatalogueState): Settings {
  const [role, project] = [named(roles, blank.role), named(projects, blank.project)];
  const settings = overlaid(overlaid(blank, role), role && defaultsIn(project, role.name));
  const needs_repository = ['coder', 'reviewer', 'merger'].includes(role?.name ?? '');
  return {
    ...settings,
    needs_repository,
    cwd: project?.folder ?? blank.cwd,
    permission_mode: cappedMode(settings.permission_mode, policy),
    launcher: requiredLauncher(policy) ?? settings.launcher
  };
}
