import { useEffect, useMemo } from 'react';

import { Conversation } from '../../api/conversation';
import { Button, Icon } from '../common/buttons';
import { Header, NoModelBadge } from '../common/Header';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { Transcript } from './Transcript';

/** One turn with its cards, for the cell that waits on it. */
export function TurnView({ agent, missionId, turn }: { agent: string; missionId: string; turn: number }) {
  const { client, host } = useServices();
  const conversation = useMemo(() => new Conversation(client, missionId), [client, missionId]);
  useEffect(() => client.follow(conversation), [client, conversation]);
  const { mission, parts } = useStore(conversation);
  const backend = useCatalogue().backends.find(candidate => candidate.name === mission?.backend);

  const ended = parts.some(part => part.kind === 'end' && part.turn === turn);
  const stop = () => client.call('mission.stop', { mission_id: missionId, turn });
  return (
    <div className="timon-view timon-turn">
      <Header title={agent} badge={<NoModelBadge backend={backend} />}>
        {mission && !ended && (
          <Button needs="missions:run" owner={mission.owner} onClick={() => attempt(host, stop)}>
            <Icon name="stop" /> Stop
          </Button>
        )}
      </Header>
      <Transcript conversation={conversation} turn={turn} />
    </div>
  );
}
