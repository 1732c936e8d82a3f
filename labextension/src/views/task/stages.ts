/** A task's pipeline as a person thinks of it, with how each stage went. */
import type { Project, Task, Thread } from '../../api/generated';

type Step = NonNullable<Task['step']>;
export type StageState = 'passed' | 'failed' | 'skipped' | 'running' | 'waiting' | 'blocked' | 'ahead';

export interface Stage {
  label: string;
  state: StageState;
}

const ORDER = ['attempts', 'pick', 'work', 'check', 'review', 'approval', 'group', 'merge', 'doc'] as const;
type Shown = (typeof ORDER)[number];

const LABELS: Record<Shown, string> = {
  attempts: 'Attempts',
  pick: 'Pick',
  work: 'Code',
  check: 'Check',
  review: 'Review',
  approval: 'Approval',
  group: 'Group',
  merge: 'Merge',
  doc: 'Docs'
};
const WORK: Partial<Record<Task['type'], string>> = {
  research: 'Research',
  review: 'Review',
  doc: 'Write',
  merge: 'Work'
};

export const isEnded = (task: Task) => task.status === 'done' || task.status === 'cancelled';

export const columnOf = (task: Task, projects: Project[]) =>
  projects.find(each => each.name === task.project)?.columns.find(each => each.stage === task.column);

export const changesFiles = (task: Task) => ['code', 'doc', 'merge'].includes(task.type);

export const attemptsOf = ({ steps }: Thread) => steps.filter(step => step.type === 'code');

function planned(thread: Thread, project: Project | undefined): Shown[] {
  const { task } = thread;
  if (!changesFiles(task)) return task.type === 'todo' ? [] : ['work'];
  const approval: Shown[] = project?.approval ? ['approval'] : [];
  if (task.type !== 'code') return ['work', ...approval, 'merge'];
  if (task.flow === 'code-self') return ['work', 'merge'];
  const check: Shown[] = project?.check ? ['check'] : [];
  if (task.flow === 'code-group') return ['work', ...check, 'group'];
  const contest: Shown[] = attemptsOf(thread).length ? ['attempts', 'pick'] : [];
  return [...contest, 'work', ...check, 'review', ...approval, 'merge'];
}

/** Undefined where a stage left no trace. */
function outcomes(thread: Thread): Record<Shown, boolean | undefined> {
  const { task, steps, comments } = thread;
  const asides = new Set(steps.flatMap(each => (each.on_stage ? [each.id] : [])));
  const last = (kind: string) =>
    comments.findLast(each => each.kind === kind && each.round === task.round && !asides.has(each.task_id))
      ?.passed ?? undefined;
  const picked = attemptsOf(thread).some(each => each.picked) || undefined;
  const merged = task.merge_sha !== null || undefined;
  return {
    attempts: picked ?? (task.step === 'pick' || undefined),
    pick: picked,
    work: task.status !== 'cancelled' || task.result !== null || undefined,
    check: task.check_passed ?? undefined,
    review: last('review'),
    approval: merged ?? (task.step === 'merge' || undefined),
    group: merged,
    merge: merged,
    doc: steps.some(each => each.type === 'doc' && each.status === 'done') || undefined
  };
}

function stageOf(step: Step, task: Task): Shown | 'finish' {
  if (step === 'prepare') return 'work';
  if (step === 'rework') return task.check_passed === false ? 'check' : 'review';
  return step;
}

function presentState({ status, hold, open_requests, step }: Task): StageState {
  if (status === 'blocked') return hold ? 'waiting' : 'blocked';
  return status === 'running' && !open_requests && step !== 'group' ? 'running' : 'waiting';
}

export function stagesOf(thread: Thread, project: Project | undefined): Stage[] {
  const { task } = thread;
  const [plan, went] = [planned(thread, project), outcomes(thread)];
  const at = task.step && stageOf(task.step, task);
  const reached = isEnded(task) || at === 'finish' ? ORDER.length : at ? ORDER.indexOf(at) : -1;
  const happened = (stage: Shown) => (stage === 'check' || stage === 'doc') && went[stage] !== undefined;
  const stages = ORDER.flatMap((stage, index): Stage[] => {
    if (!plan.includes(stage) && (stage !== at || task.column) && !happened(stage)) return [];
    const past = went[stage] === undefined ? 'skipped' : went[stage] ? 'passed' : 'failed';
    const state = index < reached ? past : index > reached || task.column ? 'ahead' : presentState(task);
    return [{ label: (stage === 'work' && WORK[task.type]) || LABELS[stage], state }];
  });
  const column = columnOf(task, project ? [project] : []);
  if (!column) return stages;
  const next = stages.findIndex(each => each.state === 'ahead');
  return stages.toSpliced(next < 0 ? stages.length : next, 0, {
    label: column.name,
    state: presentState(task)
  });
}
