import type { ResolvedSkill } from '../../api/generated';
import { exactCount } from '../common/format';

export type Mode = ResolvedSkill['mode'];

export const MODE_LABELS: Record<Mode, string> = {
  catalogue: 'Catalogue',
  import: 'Import',
  exclude: 'Exclude'
};

export const MODE_STATES: Record<Mode, string> = {
  catalogue: 'in the catalogue',
  import: 'imported',
  exclude: 'excluded'
};

export const ESTIMATED = 'Token counts are estimates, made offline.';

export function tokens(count: number): string {
  return `≈${exactCount(count)} tokens`;
}

/** Whom an attachment reaches. */
export function reach({ scope, target }: Pick<ResolvedSkill, 'scope' | 'target'>): string {
  return scope === 'all' ? 'every agent' : `${scope} ${target ?? ''}`.trim();
}

export function matches(query: string, skill: { id: string; description: string }): boolean {
  const text = `${skill.id} ${skill.description}`.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every(word => text.includes(word));
}

/** Why a new skill cannot have this ID, for a form to say while it is typed. */
export function idProblem(id: string, taken: { id: string }[]): string | undefined {
  if (taken.some(skill => skill.id === id.toLowerCase()))
    return `There is a skill ${id.toLowerCase()} already.`;
  if (!/^[a-z0-9._-]*$/.test(id) || id === '.' || id === '..')
    return 'Use lowercase letters, digits, dots, underscores and hyphens.';
}
