import { useState } from 'react';

import type { Agent } from '../../api/generated';
import { MissionList } from '../chat/MissionList';
import { IconButton } from '../common/buttons';
import { NoModelBadge, titleBesideBadge } from '../common/Header';
import { moveFocusWithArrows } from '../common/Popover';
import { useCatalogue } from '../services';
import type { Navigator } from './navigator';

const CONVERSATIONS_SHOWN = 4;
const FILTER_FROM = 7;

export function AgentList({ navigator }: { navigator: Navigator }) {
  const { agents } = useCatalogue();
  const [filter, setFilter] = useState('');
  const matching = agents.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(filter.toLowerCase())
  );
  return (
    <div className="timon-body timon-agents" onKeyDown={moveFocusWithArrows}>
      {(agents.length >= FILTER_FROM || filter) && (
        <input
          aria-label="Filter agents"
          placeholder="Filter agents"
          value={filter}
          onChange={event => setFilter(event.target.value)}
        />
      )}
      {matching.map(agent => (
        <AgentEntry key={agent.id} agent={agent} navigator={navigator} />
      ))}
      {!matching.length && <p className="timon-loading">No agent matches.</p>}
    </div>
  );
}

function AgentEntry({ agent, navigator }: { agent: Agent; navigator: Navigator }) {
  const { name } = agent;
  const backend = useCatalogue().backends.find(candidate => candidate.name === agent.backend);
  const chat = (missionId: string | null) => navigator.show({ view: 'chat', agent: name, missionId });
  return (
    <section className="timon-agent" aria-label={name}>
      <div className="timon-row timon-agent-head">
        <button
          type="button"
          className="timon-agent-name"
          title={`Chat with ${name}\n${agent.cwd}`}
          onClick={() => chat(null)}
        >
          <span className="timon-row">
            <strong className="timon-ellipsis">{name}</strong>
            <NoModelBadge backend={backend} />
          </span>
          <span className="timon-ellipsis timon-hint">
            {[backend ? titleBesideBadge(backend) : agent.backend, agent.description]
              .filter(Boolean)
              .join(' · ')}
          </span>
        </button>
        <IconButton icon="add" label={`New conversation with ${name}`} onClick={() => chat(null)} />
        <IconButton
          icon="edit"
          label={`Edit ${name}`}
          onClick={() => navigator.show({ view: 'edit-agent', agent: name })}
        />
      </div>
      <MissionList agent={agent} initially={CONVERSATIONS_SHOWN} onOpen={mission => chat(mission.id)} />
    </section>
  );
}
