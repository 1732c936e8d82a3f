import { useCallback } from 'react';

import { IconButton } from '../common/buttons';
import { Header } from '../common/Header';
import { useLoaded } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';

export interface TaskPanelProps {
  taskId: string;
  /** Shows another task in its place. */
  onOpen: (id: string) => void;
  onClose: () => void;
}

export function TaskPanel({ taskId, onClose }: TaskPanelProps) {
  const { client } = useServices();
  const { value, error } = useLoaded(
    useCallback(() => client.call('task.thread', { task_id: taskId }), [client, taskId])
  );
  return (
    <section className="timon-view timon-task" aria-label="Task">
      <Header title={value?.task.title ?? 'Task'}>
        <IconButton icon="close" label="Close the task" onClick={onClose} />
      </Header>
      <Problem message={error} />
    </section>
  );
}
