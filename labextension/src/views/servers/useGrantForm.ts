import { useCallback, useState } from 'react';

import type { Agent, McpServer, OutsideServer } from '../../api/generated';
import { usePendingSave } from '../agents/tab';
import { useKept, useLive } from '../common/hooks';
import { useServices } from '../services';
import { type Grant, isEmpty, NOTHING, same } from './grants';
import { useOutsideServers, useServers } from './useServers';

export type GrantForm = ReturnType<typeof useGrantForm>;

/** An agent's grants and switches as edited, laid over what is saved. The editor's Save stores them. */
export function useGrantForm(agent: string) {
  const { client } = useServices();
  const servers = useServers();
  const outside = useOutsideServers(agent);
  const attachments = useLive(
    useCallback(() => client.call('server.attachment.list', { agent }), [client, agent]),
    'servers'
  );
  const [known, saved] = [useKept(servers.value), useKept(attachments.value)];
  const [grants, setGrants] = useState(new Map<string, Grant>());
  const [switches, setSwitches] = useState(new Map<string, boolean>());
  const savedOf = (name: string): Grant => saved?.find(each => each.server === name) ?? NOTHING;

  // An edit is dropped once it is what is saved, or its server has gone.
  const open = [...grants].filter(
    ([name, grant]) => known?.some(each => each.name === name) && !same(grant, savedOf(name))
  );
  if (open.length < grants.size) setGrants(new Map(open));
  const flipped = [...switches].filter(
    ([id, on]) => outside.value?.some(each => each.id === id && each.on !== on) ?? true
  );
  if (flipped.length < switches.size) setSwitches(new Map(flipped));

  const save = useCallback(
    async ({ name: agent }: Agent) => {
      for (const [name, { groups, tools, without }] of grants) {
        await client.call('server.attach', { name, agent, groups, tools, without });
      }
      for (const [name, on] of switches) await client.call('server.switch', { name, agent, on });
    },
    [client, grants, switches]
  );
  usePendingSave(grants.size + switches.size > 0 ? save : null);

  return {
    servers: saved && known,
    outside,
    error: servers.error ?? attachments.error,
    reload: () => [servers, attachments].forEach(each => each.reload()),
    grantOf: ({ name }: McpServer) => grants.get(name) ?? savedOf(name),
    grant: (server: McpServer, grant: Grant) =>
      setGrants(last => new Map(last).set(server.name, isEmpty(grant, server) ? NOTHING : grant)),
    isOn: (server: OutsideServer) => switches.get(server.id) ?? server.on,
    switchTo: (server: OutsideServer, on: boolean) => setSwitches(last => new Map(last).set(server.id, on))
  };
}
