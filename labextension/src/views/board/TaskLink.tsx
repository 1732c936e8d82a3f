import type { Mission } from '../../api/generated';
import { IconButton } from '../common/buttons';
import { attempt, useServices } from '../services';

/** Leads from a mission to the task that it works on, if it has one. */
export function TaskLink({ mission, tabIndex }: { mission: Mission | null | undefined; tabIndex?: number }) {
  const { host } = useServices();
  const task = mission?.task_id;
  if (!task || !host.showPage) return null;
  return (
    <IconButton
      icon="board"
      label="Open its task"
      tabIndex={tabIndex}
      onClick={() => attempt(host, () => host.showPage?.('board', { task }))}
    />
  );
}
