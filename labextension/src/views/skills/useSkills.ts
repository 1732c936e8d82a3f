import { type RefObject, useCallback, useEffect } from 'react';

import type { Skill } from '../../api/generated';
import { type Loaded, useLive } from '../common/hooks';
import { useServices } from '../services';

const LOOK_EVERY_MS = 3000;

/** All skills. Changes on disk are looked for while the element is on screen. */
export function useSkills(within: RefObject<HTMLElement>): Loaded<Skill[]> {
  const { client } = useServices();
  useEffect(() => {
    const timer = setInterval(() => {
      // A failure is a lost connection, which the page reports by itself.
      if (!document.hidden && within.current?.offsetParent)
        client.call('skill.refresh', {}).catch(() => undefined);
    }, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, [client, within]);
  return useLive(
    useCallback(() => client.call('skill.list', {}), [client]),
    'skills',
    'vault'
  );
}
