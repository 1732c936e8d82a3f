import { useCallback, useMemo } from 'react';

import { Preference } from '../../api/preferences';
import { type Services, useServices, useStore } from '../services';

const known = new WeakMap<Services['client'], Map<string, Preference>>();

/** The same one for every view and command on the page. */
export function preferenceOf({ client, host }: Services, key: string): Preference {
  const preferences = known.get(client) ?? new Map<string, Preference>();
  known.set(client, preferences);
  let preference = preferences.get(key);
  if (!preference) {
    preference = new Preference(client, key, message => host.reportError(message));
    preferences.set(key, preference);
    client.follow(preference);
  }
  return preference;
}

export interface Preferred<T> {
  value: T;
  /** Until then, `value` is the default, and a change would replace what is stored. */
  loaded: boolean;
  change: (next: (current: T) => T) => void;
}

/**
 * A value that is stored for the account, and is the same in all its windows.
 * `parse` makes a `T` of what is stored: null at first, and any JSON if a script set it. Declare it outside the component.
 */
export function usePreference<T>(key: string, parse: (stored: unknown) => T): Preferred<T> {
  const preference = preferenceOf(useServices(), key);
  const { loaded, value: stored } = useStore(preference);
  const value = useMemo(() => parse(stored), [parse, stored]);
  const change = useCallback(
    (next: (current: T) => T) => preference.set(next(parse(preference.get().value))),
    [preference, parse]
  );
  return { value, loaded, change };
}
