import type { Agent } from '../../api/generated';

/** Every word must be found, in any order. */
export function matchesSearch(
  { name, description, role, project, stages, stage_settings }: Agent,
  query: string
): boolean {
  const text = [name, description, role, project, ...stages, ...Object.keys(stage_settings)]
    .join(' ')
    .toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every(word => text.includes(word));
}
