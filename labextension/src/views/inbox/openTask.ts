import type { Notification } from '../../api/generated';
import type { Host } from '../host';

export function openTask(host: Host, { project, task_id }: Notification): Promise<unknown> | undefined {
  return host.showPage?.('board', { project: project ?? undefined, task: task_id ?? undefined });
}

export function openRuns(host: Host, { workflow_id }: Notification): Promise<unknown> | undefined {
  return host.showPage?.('workflows', { item: workflow_id ?? undefined, tab: 'History' });
}
