import { useCallback, useEffect, useRef } from 'react';

import type { McpServer } from '../../api/generated';
import { useLive, useTask } from '../common/hooks';
import { useServices } from '../services';

export function useServers() {
  const { client } = useServices();
  return useLive(
    useCallback(() => client.call('server.list', {}), [client]),
    'servers',
    'agents'
  );
}

export function useOutsideServers(agent?: string) {
  const { client } = useServices();
  return useLive(
    useCallback(() => client.call('server.discover', { agent }), [client, agent]),
    'servers',
    'agents'
  );
}

/** Checks on request, and by itself a server that is in view and whose state is not known. */
export function useCheck({ name, state }: McpServer, inView: boolean, agent?: string) {
  const { client } = useServices();
  const { run, busy, error } = useTask();
  const check = useCallback(
    () => run(() => client.call('server.check', { name, agent })),
    [run, client, name, agent]
  );
  const asked = useRef(false);
  useEffect(() => {
    if (state !== 'unchecked') asked.current = false;
    else if (inView && !asked.current) {
      asked.current = true;
      check();
    }
  }, [state, inView, check]);
  return { check, busy, error };
}
