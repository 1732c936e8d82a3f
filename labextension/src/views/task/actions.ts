/** The actions that take no form. Those that destroy or override something ask first. */
import type { Task, Thread } from '../../api/generated';
import { counted } from '../common/format';
import type { Services } from '../services';
import { reviewOf } from './review';

export async function approve({ client, host }: Services, task: Task): Promise<void> {
  if (task.column) {
    const body = 'It moves on as if its run here had succeeded. Its work is still checked and reviewed.';
    if (await host.confirm({ title: 'Let it pass this column?', body, action: 'Let it pass' }))
      await client.call('task.approve', { task_id: task.id });
    return;
  }
  const unsent = reviewOf(task.id).written.length;
  const warnings = [
    task.hold !== 'approval' &&
      (task.step === 'doc'
        ? 'The task goes on without waiting for its docs to be finished or to pass.'
        : 'The work is merged as it is now, though no review has passed it.'),
    task.check_passed === false && "The project's check failed, and will not be run again.",
    unsent > 0 && `The coder has not seen your ${counted(unsent, 'line comment')}.`
  ].filter(Boolean);
  const question = { title: 'Approve anyway?', body: warnings.join(' '), action: 'Approve anyway' };
  if (!warnings.length || (await host.confirm(question)))
    await client.call('task.approve', { task_id: task.id });
}

export async function cancel({ client, host }: Services, task: Task): Promise<void> {
  const body = 'Its agents are stopped. A worktree that holds unmerged work is kept.';
  if (await host.confirm({ title: `Cancel “${task.title}”?`, body, action: 'Cancel the task' }))
    await client.call('task.cancel', { task_id: task.id });
}

export const keptWorktrees = ({ task, steps }: Thread) =>
  [task, ...steps].flatMap(each => each.worktree ?? []);

export async function discard({ client, host }: Services, thread: Thread): Promise<void> {
  const title = `Discard ${counted(keptWorktrees(thread).length, 'kept worktree')}?`;
  const body = "The branches are removed too. The unmerged work goes to Timon's trash folder.";
  if (await host.confirm({ title, body, action: 'Discard' }))
    await client.call('task.discard', { task_id: thread.task.id });
}

/** True if it was deleted. */
export async function remove({ client, host }: Services, task: Task): Promise<boolean> {
  const body = 'Its thread and attachments go for good. Its missions and merged commits stay.';
  if (!(await host.confirm({ title: `Delete “${task.title}”?`, body, action: 'Delete' }))) return false;
  await client.call('task.delete', { task_id: task.id });
  return true;
}
