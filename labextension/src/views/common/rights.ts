import { useCallback } from 'react';

import { useServices } from '../services';
import { useLoaded } from './hooks';

/** What to say on a disabled control, if the account lacks one of the rights. */
export function useLacking(...rights: string[]): string | undefined {
  const { client } = useServices();
  const { value } = useLoaded(useCallback(() => client.call('whoami', {}), [client]));
  const missing = value && rights.find(right => !value.rights.includes(right));
  return missing && `This needs the right ${missing}.`;
}
