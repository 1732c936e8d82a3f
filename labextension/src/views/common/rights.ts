import { useContext, useSyncExternalStore } from 'react';

import type { Identity } from '../../api/generated';
import { ServicesContext } from '../services';

/** What a control takes. */
export interface Needs {
  /** A right, such as `missions:run`. */
  needs?: string;
  /** The account whose mission, task or automation it acts on. */
  owner?: string;
}

const never = () => () => undefined;

/** The person at this page, with the rights that they have now. */
export function useMe(): Identity | undefined {
  const catalogue = useContext(ServicesContext)?.catalogue;
  return useSyncExternalStore(catalogue?.subscribe ?? never, () => catalogue?.get().me);
}

/** What to say on a disabled control, if the account may not use it. */
export function lackOf(me: Identity | undefined, { needs, owner }: Needs): string | undefined {
  if (!me) return undefined;
  if (needs && !me.rights.includes(needs)) return `This needs the right ${needs}.`;
  if (owner && owner !== me.account && !me.rights.includes('others:manage'))
    return `This belongs to ${owner}, so it needs the right others:manage.`;
  return undefined;
}

/** As `lackOf`, for the first of the rights that is missing. */
export function useLacking(...rights: string[]): string | undefined {
  const me = useMe();
  return rights.map(needs => lackOf(me, { needs })).find(Boolean);
}
