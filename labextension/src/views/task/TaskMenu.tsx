import type { Task, Thread } from '../../api/generated';
import { Menu, type MenuItem } from '../common/Popover';
import { useServices } from '../services';
import { cancel, discard, remove } from './actions';
import { reviewOf } from './review';
import type { Steering } from './SteerForm';

interface TaskMenuProps {
  thread: Thread;
  onSteer: (steering: Steering) => void;
  onDeleted: () => void;
}

export function TaskMenu({ thread, onSteer, onDeleted }: TaskMenuProps) {
  const services = useServices();
  const { task } = thread;
  const item = (action: Task['actions'][number], label: string, run: () => unknown): MenuItem => ({
    label,
    run,
    disabled: !task.actions.includes(action),
    needs: 'kanban:write',
    owner: action === 'discard' || action === 'delete' ? task.owner : undefined,
    startsGroup: action === 'cancel'
  });
  const items = [
    item('assign', 'Reassign…', () => onSteer('assign')),
    item('request_changes', 'Request changes…', () => reviewOf(task.id).update({ open: true })),
    { label: 'Copy the task ID', run: () => services.host.copy(task.id) },
    item('cancel', 'Cancel the task…', () => cancel(services, task)),
    item('discard', 'Discard kept worktrees…', () => discard(services, thread)),
    item('delete', 'Delete…', async () => {
      if (await remove(services, task)) onDeleted();
    })
  ];
  return <Menu label="More task actions" items={items} />;
}
