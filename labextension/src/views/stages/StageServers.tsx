import { useCallback } from 'react';

import type { McpServer } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { useKept, useLive } from '../common/hooks';
import { Problem } from '../common/states';
import { GrantPicker } from '../servers/GrantPicker';
import { type Grant, isEmpty, NOTHING, same } from '../servers/grants';
import { useServers } from '../servers/useServers';
import { useServices } from '../services';
import { useStageForm } from './form';
import { AUDITOR, isAuditor } from './names';
import { CopyToOthers } from './parts';

export function StageServers({ agent, stage, among }: { agent: string; stage: string; among: string[] }) {
  const { client } = useServices();
  const form = useStageForm();
  const listed = useServers();
  const attachments = useLive(
    useCallback(() => client.call('server.attachment.list', { agent }), [client, agent]),
    'servers'
  );
  const [servers, general] = [useKept(listed.value), useKept(attachments.value)];
  if (!servers?.length || !general) return <Problem message={listed.error ?? attachments.error} />;

  const own = form.values(stage).servers;
  const inherited = ({ name }: McpServer): Grant => {
    if (!isAuditor(stage)) return general.find(each => each.server === name) ?? NOTHING;
    return (stage === AUDITOR ? undefined : form.values(AUDITOR).servers[name]) ?? NOTHING;
  };
  const grant = (server: McpServer, given: Grant) => {
    const { groups, tools, without } = isEmpty(given, server) ? NOTHING : given;
    const others = Object.fromEntries(Object.entries(own).filter(([name]) => name !== server.name));
    const follows = same({ groups, tools, without }, inherited(server));
    form.edit(stage, {
      servers: follows ? others : { ...others, [server.name]: { groups, tools, without } }
    });
  };
  const differing = Object.keys(own);
  return (
    <div className="timon-field timon-server" role="group" aria-label="MCP grants">
      <div className="timon-section-head">
        <strong>MCP grants</strong>
        <CopyToOthers what="servers" {...{ stage, among }} />
      </div>
      <p className="timon-hint">
        {differing.length ? (
          <>
            Set for this stage: {differing.join(', ')}.{' '}
            <LinkButton onClick={() => form.edit(stage, { servers: {} })}>Reset</LinkButton>
          </>
        ) : isAuditor(stage) ? (
          "An auditor has none of the agent's servers. It can use only the read tools that you grant it."
        ) : (
          'As saved on its MCP tab. A change here holds on this stage alone.'
        )}
      </p>
      <ul>
        {servers.map(server => (
          <GrantPicker
            key={server.name}
            {...{ agent, server }}
            grant={own[server.name] ?? inherited(server)}
            onChange={given => grant(server, given)}
          />
        ))}
      </ul>
    </div>
  );
}
