import type { Identity, Project, TaskCard } from '../../api/generated';
import { missingRight, personOf } from '../common/rights';

type Step = NonNullable<TaskCard['step']>;
const STAGES = ['Code', 'Check', 'Review', 'Merge'] as const;
type Stage = (typeof STAGES)[number];

/** A step with no stage comes after them all. */
const STEPS: Record<Step, { label: string; stage?: Stage }> = {
  prepare: { label: 'Setting up', stage: 'Code' },
  attempts: { label: 'Attempts', stage: 'Code' },
  pick: { label: 'Pick', stage: 'Code' },
  work: { label: 'Code', stage: 'Code' },
  check: { label: 'Check', stage: 'Check' },
  review: { label: 'Review', stage: 'Review' },
  rework: { label: 'Sent back', stage: 'Code' },
  approval: { label: 'Approval', stage: 'Merge' },
  group: { label: 'Group merge', stage: 'Merge' },
  merge: { label: 'Merge', stage: 'Merge' },
  doc: { label: 'Docs' },
  finish: { label: 'Finishing' }
};

/** Those of a card. The others are only ever steps. */
export type CardType = Exclude<TaskCard['type'], 'column' | 'audit'>;

export const TYPES: Record<CardType, string> = {
  code: 'Code',
  research: 'Research',
  review: 'Review',
  merge: 'Merge',
  doc: 'Docs',
  todo: 'To-do'
};

export interface Progress {
  label: string;
  /** Empty unless it is a code task. */
  stages: Stage[];
  /** How many of them are behind it. */
  passed: number;
}

export function progressOf(task: TaskCard, project: Project | undefined): Progress | null {
  if (task.column) return task.status === 'running' ? { label: 'At work', stages: [], passed: 0 } : null;
  if (!task.step) return null;
  const { label, stage } = STEPS[task.step];
  if (task.type !== 'code') return { label: task.step === 'work' ? 'At work' : label, stages: [], passed: 0 };
  const has = { Code: true, Check: project?.check, Review: task.flow === 'full', Merge: project?.base };
  const stages = STAGES.filter(each => each === stage || has[each]);
  return {
    label: task.round > 0 ? `${label} · round ${task.round}` : label,
    stages,
    passed: stage ? stages.indexOf(stage) : stages.length
  };
}

/** `you` and `failed` stay so until a person acts; `waiting` ends by itself. */
export type Tone = 'you' | 'failed' | 'waiting';

/** Its work has begun, and lies in a column where nothing runs. */
const restsUnmerged = (task: TaskCard) =>
  task.status === 'backlog' && task.column !== null && task.step !== null;

export function toneOf(task: TaskCard): Tone | null {
  if (task.open_requests > 0 || task.hold || restsUnmerged(task)) return 'you';
  if (task.status === 'blocked') return 'failed';
  return task.waiting_for ? 'waiting' : null;
}

/** Whom the task waits for, unless the person at this page can do it. */
export function someoneElse(
  me: Identity | undefined,
  { open_requests, owner }: TaskCard
): string | undefined {
  if (!open_requests) return missingRight(me, { needs: 'kanban:write' }) && 'a person';
  return (
    missingRight(me, { needs: 'missions:run', owner }) &&
    (owner === me?.account ? 'a person' : personOf(owner))
  );
}

export function needsPerson(task: TaskCard): boolean {
  return task.status === 'blocked' || task.open_requests > 0 || restsUnmerged(task);
}
