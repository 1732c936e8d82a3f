import { useState } from 'react';

import { isRunning, withoutMapBacklog } from '../../api/catalogue';
import type { Agent, Mission } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { age } from '../common/format';
import { useNow } from '../common/hooks';
import { attempt, useCatalogue, useServices } from '../services';
import { describeState, StateMark } from './status';

const PAGE = 30;
const CLOCK_MS = 30_000;

interface MissionListProps {
  agent: Agent;
  /** How many are listed at first, beside those that are running. */
  initially: number;
  current?: string | null;
  onOpen: (mission: Mission) => void;
}

export function MissionList({ agent, initially, current, onOpen }: MissionListProps) {
  const { catalogue, host } = useServices();
  const [limit, setLimit] = useState(initially);
  const now = useNow(CLOCK_MS);
  const all = withoutMapBacklog(useCatalogue().missions).filter(mission => mission.agent_id === agent.id);
  const isActive = (mission: Mission) => isRunning(mission) || mission.open_requests > 0;
  const shown = [
    // In the order they started, or they would swap places under the pointer.
    ...all.filter(isActive).sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at)),
    ...all.slice(0, limit).filter(mission => !isActive(mission))
  ];
  const showMore = () => {
    setLimit(limit + PAGE);
    attempt(host, () => catalogue.loadMissions(agent.name, limit + PAGE + 1));
  };
  return (
    <div className="timon-missions">
      {shown.map(mission => (
        <button
          key={mission.id}
          type="button"
          className="timon-list-item"
          title={`${mission.title}\n${describeState(mission)}`}
          data-state={mission.state}
          aria-current={mission.id === current}
          onClick={() => onOpen(mission)}
        >
          <StateMark mission={mission} />
          <span className="timon-ellipsis timon-spacer">{mission.title}</span>
          {mission.open_requests > 0 ? (
            <span className="timon-badge" data-urgent>
              {mission.open_requests} to answer
            </span>
          ) : (
            <span className="timon-hint">
              {mission.state === 'queued' ? 'queued' : age(mission.updated_at, now)}
            </span>
          )}
        </button>
      ))}
      {all.length > shown.length && <LinkButton onClick={showMore}>Show more</LinkButton>}
    </div>
  );
}
