import type { Services } from '../services';

export async function removeBackend({ client, host }: Services, name: string): Promise<void> {
  const body = 'Its agents need another backend. The program or endpoint itself is left alone.';
  if (await host.confirm({ title: `Remove the backend ${name}?`, body, action: 'Remove' })) {
    await client.call('backend.remove', { name });
  }
}
