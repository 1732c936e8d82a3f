import type { Notification } from '../../api/generated';
import type { Host } from '../host';

export function openTask(host: Host, { project, task_id }: Notification): Promise<unknown> | undefined {
  return host.showPage?.('board', { project: project ?? undefined, task: task_id ?? undefined });
}
