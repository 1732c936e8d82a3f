import { useState } from 'react';

import { NoModelBadge } from '../common/Header';
import { moveFocusWithArrows } from '../common/Popover';
import { useCatalogue, useStore } from '../services';
import { agentsFor, CHAT } from '../stages/names';
import { MOST_AGENTS, type MultichatSession } from './session';

const FILTER_FROM = 9;

export function AgentPicker({ session }: { session: MultichatSession }) {
  const { agents, backends } = useCatalogue();
  const chosen = useStore(session).columns.map(column => column.target.agent);
  const [filter, setFilter] = useState('');
  const matching = agentsFor(agents, CHAT).filter(({ name }) => name.includes(filter.trim().toLowerCase()));
  const isFull = chosen.length >= MOST_AGENTS;
  return (
    <div className="timon-picker" onKeyDown={moveFocusWithArrows}>
      {agents.length >= FILTER_FROM && (
        <input
          aria-label="Filter agents"
          placeholder="Filter agents"
          value={filter}
          onChange={event => setFilter(event.target.value)}
        />
      )}
      {matching.map(({ name, backend }) => (
        <label key={name} className="timon-list-item" title={name}>
          <input
            type="checkbox"
            aria-label={name}
            checked={chosen.includes(name)}
            disabled={isFull && !chosen.includes(name)}
            onChange={({ target }) =>
              session.choose(target.checked ? [...chosen, name] : chosen.filter(other => other !== name))
            }
          />
          <span className="timon-ellipsis timon-spacer">{name}</span>
          <NoModelBadge backend={backends.find(candidate => candidate.name === backend)} />
        </label>
      ))}
      {!matching.length && <p className="timon-hint">{filter ? 'No agent matches.' : 'No agents yet.'}</p>}
      {isFull && <p className="timon-hint">A Multichat has {MOST_AGENTS} agents at most.</p>}
    </div>
  );
}
