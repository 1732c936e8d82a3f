import type { Plan, PlannedTaskOutput } from '../../api/generated';

export type PlannedTask = PlannedTaskOutput;

export const MOST_TASKS = 50;

/** Its key is none of the proposal's, or it would pass for a change to a task that was removed. */
export function blankTask(plan: Plan, tasks: PlannedTask[]): PlannedTask {
  const taken = new Set([...plan.tasks, ...tasks].map(task => task.key));
  let number = 1;
  while (taken.has(`new-${number}`)) number++;
  const unset = { assignee: null, flow: null, group: null };
  return { key: `new-${number}`, title: '', body: '', type: 'code', after: [], ...unset };
}

/** A task that waited for the removed one now waits for what that one waited for. */
export function without(tasks: PlannedTask[], removed: PlannedTask): PlannedTask[] {
  const awaited = (task: PlannedTask) =>
    task.after.flatMap(key => (key === removed.key ? removed.after : key)).filter(key => key !== task.key);
  return tasks
    .filter(task => task !== removed)
    .map(task => ({ ...task, after: [...new Set(awaited(task))] }));
}

/** Without the settings that its type or flow hides. */
export function asSent(task: PlannedTask): PlannedTask {
  const isCode = task.type === 'code';
  return {
    ...task,
    assignee: task.type === 'todo' ? null : task.assignee,
    flow: isCode ? task.flow : null,
    group: isCode && flowOf(task) === 'code-group' ? task.group : null
  };
}

export function flowOf(task: PlannedTask): NonNullable<PlannedTask['flow']> {
  return task.flow ?? (task.group ? 'code-group' : 'full');
}

/** In one line, what is to be known of it besides its title and body. */
export function factsOf(task: PlannedTask, tasks: PlannedTask[], existing: Map<string, string>): string {
  const { type, assignee, flow, group, after } = asSent(task);
  const awaited = after.map(
    key => tasks.findIndex(each => each.key === key) + 1 || `“${existing.get(key) ?? key}”`
  );
  const facts = [
    type === 'todo' ? 'to-do for you' : type,
    assignee,
    flow === 'code-self' && 'merged without review',
    group && `group ${group}, without review`,
    awaited.length > 0 && `after ${awaited.join(', ')}`
  ];
  return facts.filter(Boolean).join(' · ');
}
