import type { Services } from '../services';

/** Stores a key that was typed into a profile's or gateway's form, under a name that no secret has. */
async function storeKey({ client }: Services, owner: string, value: string): Promise<string> {
  const taken = new Set((await client.call('vault.list', {})).map(secret => secret.name));
  const stem = `KEY_${owner.toUpperCase().replace(/[^A-Z0-9]+/g, '_')}`.slice(0, 60);
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}_${number}`;
  await client.call('vault.put', { name, value, variable: false });
  return name;
}

/** Runs `save` with the key's name in the vault. If that fails, the key is not left behind. */
export async function withKey<T>(
  services: Services,
  owner: string,
  value: string,
  save: (secret: string) => Promise<T>
): Promise<T> {
  const name = await storeKey(services, owner, value);
  try {
    return await save(name);
  } catch (error) {
    await services.client.call('vault.rm', { name });
    throw error;
  }
}
