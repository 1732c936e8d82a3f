import type { Backup } from '../../api/generated';
import { moment } from '../common/format';
import type { Services } from '../services';

const UNDOABLE =
  'Agents, skills, secrets, tasks and history go back to how they were then, for everyone on this server. ' +
  'What is here now is kept as a backup, so you can undo this. Repositories are not touched.';

export function sizeOf({ size }: Backup): string {
  if (size >= 1e9) return `${(size / 1e9).toFixed(1)} GB`;
  return size >= 1e6 ? `${(size / 1e6).toFixed(1)} MB` : `${Math.ceil(size / 1e3)} kB`;
}

export async function backUp({ client, host }: Services): Promise<void> {
  const backup = await client.call('backup.create', {});
  host.notify?.(`Backed up: ${sizeOf(backup)}.`, { label: 'Show', run: () => host.showPage?.('trash') });
}

/** `backup` is one of the home's, or the whole path of a file. Returns whether it was restored. */
export async function restoreBackup({ client, host }: Services, backup: Backup | string): Promise<boolean> {
  const [name, title] =
    typeof backup === 'string'
      ? [backup, `Restore ${backup.split('/').at(-1)}?`]
      : [backup.name, `Go back to ${moment(backup.created_at)}?`];
  if (!(await host.confirm({ title, body: UNDOABLE, action: 'Restore' }))) return false;
  await client.call('backup.restore', { backup: name });
  // Answered once the daemon has opened what was restored.
  await client.call('daemon.status', {});
  return true;
}

export async function deleteBackup({ client, host }: Services, backup: Backup): Promise<void> {
  const title = `Delete the backup of ${moment(backup.created_at)}?`;
  if (await host.confirm({ title, body: 'This cannot be undone.', action: 'Delete' }))
    await client.call('backup.delete', { name: backup.name });
}
