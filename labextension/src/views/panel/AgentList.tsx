import { type KeyboardEvent, useState } from 'react';

import type { Agent } from '../../api/generated';
import { agentActions } from '../agents/actions';
import { matchesSearch } from '../agents/search';
import { MissionList } from '../chat/MissionList';
import { Avatar } from '../common/Avatar';
import { IconButton, LinkButton } from '../common/buttons';
import { NoModelBadge, titleBesideBadge } from '../common/Header';
import { OriginBadge } from '../common/OriginBadge';
import { Menu } from '../common/Popover';
import { useCatalogue, useServices } from '../services';
import { CHAT, isValidFor } from '../stages/names';
import type { Navigator } from './navigator';

const CONVERSATIONS_SHOWN = 4;
const AGENTS_SHOWN = 100;

export function AgentList({ navigator, lacking }: { navigator: Navigator; lacking: string | undefined }) {
  const { agents } = useCatalogue();
  const [query, setQuery] = useState('');
  const [limit, setLimit] = useState(AGENTS_SHOWN);
  const matching = agents
    .filter(agent => matchesSearch(agent, query))
    .sort((a, b) => Number(b.main) - Number(a.main));
  const onKeyDown = ({ key }: KeyboardEvent) => {
    const [first] = matching;
    if (key === 'Escape') setQuery('');
    if (key === 'Enter' && query && first) navigator.showAgent(first);
  };
  return (
    <>
      <div className="timon-agent-search">
        <input
          aria-label="Search agents"
          aria-keyshortcuts="/"
          placeholder="Search agents ( / )"
          value={query}
          onChange={event => setQuery(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div className="timon-body timon-agents">
        {matching.slice(0, limit).map(agent => (
          <AgentEntry key={agent.id} agent={agent} navigator={navigator} lacking={lacking} />
        ))}
        {matching.length > limit && (
          <p className="timon-loading">
            <LinkButton onClick={() => setLimit(limit + AGENTS_SHOWN)}>
              Show more of the {matching.length} agents
            </LinkButton>
          </p>
        )}
        {!matching.length && <p className="timon-loading">No agent matches.</p>}
      </div>
    </>
  );
}

export function AgentEntry({
  agent,
  navigator,
  lacking
}: {
  agent: Agent;
  navigator: Navigator;
  lacking?: string;
}) {
  const services = useServices();
  const { name } = agent;
  const backend = useCatalogue().backends.find(candidate => candidate.name === agent.backend);
  const chat = (missionId: string | null) => navigator.show({ view: 'chat', agent: name, missionId });
  const chats = isValidFor(agent, CHAT);
  const purpose = chats ? `Chat with ${name}` : `${name} is only for: ${agent.stages.join(', ')}`;
  return (
    <section className="timon-agent" aria-label={name}>
      <div className="timon-row timon-agent-head">
        <Avatar agent={agent} />
        <button
          type="button"
          className="timon-agent-name"
          title={`${purpose}\n${agent.cwd}`}
          onClick={() => navigator.showAgent(agent)}
        >
          <span className="timon-row">
            <strong className="timon-ellipsis">{name}</strong>
            {agent.main && (
              <span className="timon-badge" title="The main orchestrator receives recaps and notifications.">
                main
              </span>
            )}
            <OriginBadge of={agent} short />
            <NoModelBadge backend={backend} />
          </span>
          <span className="timon-ellipsis timon-hint">
            {[backend ? titleBesideBadge(backend) : agent.backend, agent.role, agent.description]
              .filter(Boolean)
              .join(' · ')}
          </span>
        </button>
        {chats && (
          <IconButton
            icon="add"
            needs="missions:run"
            label={`New conversation with ${name}`}
            onClick={() => chat(null)}
          />
        )}
        <IconButton
          icon="edit"
          label={`Edit ${name}`}
          onClick={() => navigator.show({ view: 'edit-agent', agent: name })}
        />
        <Menu label={`More actions for ${name}`} items={agentActions(services, name, lacking)} />
      </div>
      <MissionList agent={agent} initially={CONVERSATIONS_SHOWN} onOpen={mission => chat(mission.id)} />
    </section>
  );
}
