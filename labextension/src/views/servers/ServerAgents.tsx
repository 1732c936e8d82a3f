import { useCallback, useState } from 'react';

import type { McpServer } from '../../api/generated';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { useLive, useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { attempt, useCatalogue, useServices } from '../services';

export function AgentLink({ agent, tab = 'MCP' }: { agent: string; tab?: string }) {
  const { host } = useServices();
  return (
    <LinkButton title="Choose its tools" onClick={() => attempt(host, () => host.editAgent?.(agent, tab))}>
      {agent}
    </LinkButton>
  );
}

export function ServerAgents({ server: { name, agents } }: { server: McpServer }) {
  const { client } = useServices();
  const lacking = useLacking('agents:manage');
  const { run, busy, error } = useTask();
  const attachments = useLive(
    useCallback(
      () => client.call('server.attachment.list', { server: name, every_stage: true }),
      [client, name]
    ),
    'servers',
    'agents'
  );
  const general = attachments.value?.flatMap(each => (each.stage ? [] : [each.agent])) ?? agents;
  const others = useCatalogue().agents.filter(each => !general.includes(each.name));
  const [picked, setPicked] = useState('');
  const agent = others.some(each => each.name === picked) ? picked : '';
  return (
    <section aria-label="Agents">
      <h4>Agents</h4>
      <ul>
        {attachments.value?.map(each => (
          <li key={`${each.agent} ${each.stage ?? ''}`} className="timon-actions">
            <AgentLink agent={each.agent} tab={each.stage ? 'Stages' : 'MCP'} />
            <span className="timon-hint">
              {each.granted ? `${each.count} tools` : 'gets its tools once they are listed'}
              {each.stage && ` on the stage ${each.stage}`}
            </span>
            <IconButton
              icon="close"
              label={lacking ?? `Detach from ${each.agent}${each.stage ? ` on ${each.stage}` : ''}`}
              disabled={!!lacking || !each.attached}
              onClick={() =>
                run(() => client.call('server.detach', { name, agent: each.agent, stage: each.stage }))
              }
            />
          </li>
        ))}
      </ul>
      {agents.length === 0 && <p className="timon-hint">No agent has it yet.</p>}
      {others.length > 0 && (
        <div className="timon-actions">
          <select
            aria-label="Agent to attach it to"
            value={agent}
            onChange={event => setPicked(event.target.value)}
          >
            <option value="">Choose an agent…</option>
            {others.map(each => (
              <option key={each.name}>{each.name}</option>
            ))}
          </select>
          <Button
            disabled={!agent || busy || !!lacking}
            title={lacking}
            onClick={() => run(() => client.call('server.attach', { name, agent }))}
          >
            Attach
          </Button>
        </div>
      )}
      <Problem message={error ?? attachments.error} />
    </section>
  );
}
