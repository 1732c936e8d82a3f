import { useCallback } from 'react';

import type { Agent } from '../../api/generated';
import { Icon } from '../common/buttons';
import { useLoaded } from '../common/hooks';
import { moveFocusWithArrows, Popover } from '../common/Popover';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { MissionList } from './MissionList';
import type { ChatSession } from './session';

const LISTED = 12;

interface HistoryProps {
  session: ChatSession;
  agent: Agent;
}

/** Switches between an agent's conversations. */
export function History(props: HistoryProps) {
  return (
    <Popover
      label="Conversations"
      control="conversations"
      className="timon-icon-button"
      face={<Icon name="history" />}
    >
      {close => <Conversations {...props} close={close} />}
    </Popover>
  );
}

function Conversations({ session, agent, close }: HistoryProps & { close: () => void }) {
  const { catalogue } = useServices();
  const { error } = useLoaded(
    useCallback(() => catalogue.loadMissions(agent.name, LISTED + 1), [catalogue, agent.name])
  );
  const hasAny = useCatalogue().missions.some(mission => mission.agent_id === agent.id);
  return (
    <div className="timon-history" onKeyDown={moveFocusWithArrows}>
      <MissionList
        agent={agent}
        initially={LISTED}
        current={session.target.missionId}
        onOpen={mission => {
          close();
          session.open(mission.id);
          session.focus();
        }}
      />
      {!hasAny && <p className="timon-muted">No conversations yet.</p>}
      <Problem message={error} />
    </div>
  );
}
