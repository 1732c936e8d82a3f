import type { Injection } from '../../api/generated';
import { counted, exactCount } from '../common/format';

const NAMES_LISTED = 3;

export const SCOPES: Record<NonNullable<Injection['scope']>, string> = {
  all: 'every agent',
  project: 'project',
  role: 'role',
  agent: 'this agent',
  stage: 'stage',
  mission: 'this mission',
  system: 'system'
};

export const SECRET_NOTES: Record<NonNullable<Injection['secret']>, string> = {
  clear: '*** stands for a vault value. The agent gets it in clear.',
  masked: '*** stands for a vault value. The agent gets it masked too.'
};

const WRITTEN_BY_TIMON = 'Timon writes this, so it cannot be edited.';

export function whyReadOnly(item: Injection): string | undefined {
  if (item.editable || item.kind === 'folder_file' || item.kind === 'whole') return undefined;
  if (item.secret) return 'A text with a vault value cannot be edited here.';
  if (item.kind === 'large_reads') return 'Timon writes this. Large reads are set on the agent’s LLM tab.';
  if (item.kind === 'pitfall') return 'The agent recorded these. Remove or promote them on the Memory page.';
  if (item.kind === 'digest') return 'Timon writes this from what agents record, so it cannot be edited.';
  return WRITTEN_BY_TIMON;
}

/** Who else an edit reaches. */
export function reachOfEdit({ kind }: Pick<Injection, 'kind'>): string {
  const others: Partial<Record<Injection['kind'], string>> = {
    instructions: 'every agent that takes the global instructions',
    role: 'every agent with this role',
    skill: 'every agent that receives this skill',
    rule: 'every agent that this rule is for'
  };
  return `A change applies to new missions of ${others[kind] ?? 'this agent'}.`;
}

export function readCount({ measured, reads, missions_offered: offered }: Injection): string | undefined {
  if (measured === null) return undefined;
  if (!measured) return 'reads not measured';
  if (reads) return `at least ${counted(reads, 'read')}`;
  return offered ? 'never seen read' : 'not offered yet';
}

export function sum(items: Injection[], field: 'tokens' | 'read_tokens'): number {
  return items.reduce((total, item) => total + (item[field] ?? 0), 0);
}

/** As the daemon joins them. */
export function wholeText(injected: Injection[]): string {
  const isLine = (index: number) => injected[index]?.mode === 'catalogue';
  return injected
    .map(({ text }, index) => text + (isLine(index) && isLine(index + 1) ? '\n' : '\n\n'))
    .join('')
    .trimEnd();
}

export function about(tokens: number): string {
  return `≈${exactCount(tokens)}`;
}

export function someNames(names: string[]): string {
  const rest = names.length - NAMES_LISTED;
  return names.slice(0, NAMES_LISTED).join(', ') + (rest > 0 ? ` and ${exactCount(rest)} more` : '');
}
