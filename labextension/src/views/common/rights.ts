import { useContext, useSyncExternalStore } from 'react';

import type { Identity } from '../../api/generated';
import { ServicesContext } from '../services';
import { useReadOnly } from './readOnly';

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

/** An account within a sentence, where a bare "user" would name nobody. */
export function personOf(account: string): string {
  return account === 'user' ? 'the server’s owner' : account;
}

export function missingRight(me: Identity | undefined, { needs, owner }: Needs): string | undefined {
  const all = [needs, owner && owner !== me?.account ? 'others:manage' : undefined];
  return all.find(right => right && me && !me.rights.includes(right));
}

/** What to say on a disabled control, if the account may not use it. */
export function lackOf(me: Identity | undefined, { needs, owner }: Needs): string | undefined {
  const right = missingRight(me, { needs, owner });
  if (!right) return undefined;
  if (right === needs || !owner) return `This needs the right ${right}.`;
  return `This belongs to ${personOf(owner)}, so it needs the right ${right}.`;
}

/** As `lackOf`, for the first of the rights that is missing. No right changes an agent that is read-only. */
export function useLacking(...rights: string[]): string | undefined {
  const [me, readOnly] = [useMe(), useReadOnly()];
  if (readOnly && rights.includes('agents:manage')) return readOnly;
  return rights.map(needs => lackOf(me, { needs })).find(Boolean);
}
