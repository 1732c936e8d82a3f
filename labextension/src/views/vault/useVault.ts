import { useCallback } from 'react';

import type { Profile, Secret } from '../../api/generated';
import { type Loaded, useLive } from '../common/hooks';
import { useLacking } from '../common/rights';
import type { PageTarget } from '../page';
import { useServices } from '../services';

export function useProfiles(): Loaded<Profile[]> {
  const { client } = useServices();
  const load = useCallback(() => client.call('profile.list', {}), [client]);
  return useLive(load, 'profiles', 'agents', 'backends');
}

export function useSecrets(): Loaded<Secret[]> {
  const { client } = useServices();
  const load = useCallback(() => client.call('vault.list', {}), [client]);
  return useLive(useLacking('vault:manage') ? null : load, 'vault', 'profiles', 'agents', 'backends');
}

/** The arguments, and the page's target, that say whom a secret is for. */
export function scopeOf({ scope, target }: Pick<Secret, 'scope' | 'target'>): PageTarget {
  return scope === 'all' ? {} : { [scope]: target ?? '' };
}

export function audienceOf({ scope, target }: Secret): string {
  return scope === 'all' ? 'everyone' : `${scope} ${target}`;
}
