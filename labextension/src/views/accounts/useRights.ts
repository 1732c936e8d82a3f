import { useCallback } from 'react';

import type { RightInfo } from '../../api/generated';
import { type Loaded, useLoaded } from '../common/hooks';
import { useServices } from '../services';

export function useRights(): Loaded<RightInfo[]> {
  const { client } = useServices();
  return useLoaded(useCallback(() => client.call('account.rights', {}), [client]));
}
