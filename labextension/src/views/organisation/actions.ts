import type { TrashedAgent } from '../../api/generated';
import { counted } from '../common/format';
import { named } from '../common/named';
import type { Services } from '../services';

const DAY_MS = 86_400_000;
const FOR_GOOD =
  'Settings, docs and memory are erased, and cannot be brought back. Missions stay in the history.';

export async function purgeAgent({ client, host }: Services, { id, name }: TrashedAgent): Promise<void> {
  if (await host.confirm({ title: `Delete ${name} for good?`, body: FOR_GOOD, action: 'Delete' }))
    await client.call('agent.trash.purge', { agent: id });
}

export async function emptyTrash({ client, host }: Services): Promise<void> {
  const entries = await client.call('agent.trash.list', {});
  if (!entries.length) throw new Error('The trash is empty.');
  const title = `Delete ${counted(entries.length, 'agent')} for good?`;
  if (!(await host.confirm({ title, body: FOR_GOOD, action: 'Delete' }))) return;
  // One by one, so that an agent deleted while the question was open is not among them.
  for (const { id } of entries) await client.call('agent.trash.purge', { agent: id });
}

export async function keepTrashFor({ client, host }: Services, typed: string): Promise<void> {
  const days = Number(typed);
  if (!Number.isInteger(days) || days < 1) throw new Error('Write a whole number of days, such as 30.');
  const entries = await client.call('agent.trash.list', {});
  const lost = entries.filter(entry => Date.parse(entry.deleted_at) + days * DAY_MS <= Date.now()).length;
  const title = `Delete the ${counted(lost, 'agent')} older than that?`;
  if (!lost || (await host.confirm({ title, body: FOR_GOOD, action: 'Delete' })))
    await client.call('agent.trash.configure', { days });
}

export async function resetRole({ client, host }: Services, name: string): Promise<boolean> {
  const body = 'Your text is lost, and new missions of its agents get the shipped prompt.';
  const agreed = await host.confirm({ title: `Reset the prompt of ${name}?`, body, action: 'Reset' });
  if (agreed) await client.call('role.reset', { name });
  return agreed;
}

export async function deleteRole({ client, catalogue, host }: Services, name: string): Promise<boolean> {
  const holders = named(catalogue.get().roles, name)?.agents.length ?? 0;
  const body = `Its prompt and defaults are lost. It is the role of ${counted(holders, 'agent')}.`;
  const agreed = await host.confirm({ title: `Delete the role ${name}?`, body, action: 'Delete' });
  if (agreed) await client.call('role.delete', { name });
  return agreed;
}

export async function deleteProject({ client, host }: Services, name: string): Promise<boolean> {
  const body =
    'Its picture, defaults and pins are lost, and it leaves its pole. Its folder and its agents stay.';
  const agreed = await host.confirm({ title: `Delete the project ${name}?`, body, action: 'Delete' });
  if (agreed) await client.call('project.delete', { name });
  return agreed;
}

export async function deletePole({ client, host }: Services, name: string): Promise<boolean> {
  const body = 'Its projects and their agents stay.';
  const agreed = await host.confirm({ title: `Delete the pole ${name}?`, body, action: 'Delete' });
  if (agreed) await client.call('pole.delete', { name });
  return agreed;
}

export async function deleteTeam({ client, host }: Services, name: string): Promise<boolean> {
  const body = 'Its agents stay. Those that are in no other team may then message any agent.';
  const agreed = await host.confirm({ title: `Delete the team ${name}?`, body, action: 'Delete' });
  if (agreed) await client.call('team.delete', { name });
  return agreed;
}
