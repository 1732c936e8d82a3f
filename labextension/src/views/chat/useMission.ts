import { useSyncExternalStore } from 'react';

import type { Conversation } from '../../api/conversation';
import type { Mission } from '../../api/generated';

const NOTHING_TO_WATCH = () => () => undefined;

/** The conversation's mission, without a new render for each chunk of its text. */
export function useMission(conversation: Conversation | null): Mission | null {
  return useSyncExternalStore(
    conversation?.subscribe ?? NOTHING_TO_WATCH,
    () => conversation?.get().mission ?? null
  );
}
