import type { Agent, Project } from '../../api/generated';
import { capitalised } from '../common/format';

export const AUDITOR = 'auditor';
export const CHAT = 'chat';
const BUILT_IN = [CHAT, 'mention', 'code', 'research', 'review', 'merge', 'doc'];
export const STAGE_OF_ROLE: Partial<Record<string, string>> = {
  coder: 'code',
  analyst: 'research',
  reviewer: 'review',
  merger: 'merge',
  librarian: 'doc'
};

export const auditorOf = (stage: string) => `${AUDITOR}.${stage}`;
export const isAuditor = (stage: string) => stage.split('.')[0] === AUDITOR;
/** The stage itself, or the one that an auditor judges. Empty for the auditor's defaults. */
export const auditedBy = (stage: string) => (isAuditor(stage) ? stage.slice(AUDITOR.length + 1) : stage);
export const takesAuditor = (stage: string) => stage !== CHAT && stage !== 'mention' && !isAuditor(stage);
export const isColumn = (stage: string) => !BUILT_IN.includes(stage) && !isAuditor(stage);
export const promptFile = (stage: string) => `prompts/${stage}.md`;

export function knownStages(projects: Project[]): string[] {
  return [...new Set([...BUILT_IN, ...projects.flatMap(each => each.columns.map(column => column.stage))])];
}

export function stageTitle(stage: string, projects: Project[]): string {
  if (stage === AUDITOR) return 'Auditor';
  if (isAuditor(stage)) return `Auditor of ${stageTitle(auditedBy(stage), projects)}`;
  const column = projects.flatMap(each => each.columns).find(each => each.stage === stage);
  return column?.name ?? capitalised(stage);
}

export function isValidFor({ stages }: Pick<Agent, 'stages'>, stage: string): boolean {
  return !stages.length || stages.includes(stage);
}

/** For a picker that does not know the task's type yet. */
export function takesTasks(agent: Agent): boolean {
  return Object.values(STAGE_OF_ROLE).some(stage => isValidFor(agent, stage ?? ''));
}

/** Those that a picker offers there. */
export function agentsFor(agents: Agent[], stage: string): Agent[] {
  return agents.filter(agent => isValidFor(agent, stage));
}

/** The names, those of the project's own agents first. */
export function projectFirst(agents: Agent[], { project }: { project: string | null }): string[] {
  const outside = (agent: Agent) => Number(agent.project !== project);
  return agents.toSorted((a, b) => outside(a) - outside(b)).map(agent => agent.name);
}
