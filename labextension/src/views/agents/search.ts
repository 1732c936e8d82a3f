import type { Agent } from '../../api/generated';

/** Every word must be found, in any order. */
export function matchesSearch({ name, description, role, project }: Agent, query: string): boolean {
  const text = [name, description, role, project].join(' ').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every(word => text.includes(word));
}
