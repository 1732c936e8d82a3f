import type { Agent, Project } from '../../api/generated';

/** An agent's project may be a mere label, with no record. Each comes once, whatever its letter case. */
export function projectNames(projects: Project[], agents: Agent[]): string[] {
  const names = new Map<string, string>();
  for (const name of [...projects.map(each => each.name), ...agents.map(each => each.project)])
    if (name && !names.has(name.toLowerCase())) names.set(name.toLowerCase(), name);
  return [...names.values()];
}
