import { useEffect, useMemo, useState } from 'react';

import { Conversation } from '../../api/conversation';
import type { Mission, Thread } from '../../api/generated';
import { describeState, StateMark } from '../chat/status';
import { Transcript } from '../chat/Transcript';
import { Icon } from '../common/buttons';
import { dollars, moment } from '../common/format';
import { Placeholder } from '../common/states';
import { attempt, useCatalogue, useServices } from '../services';
import { stageTitle } from '../stages/names';

function Inline({ missionId }: { missionId: string }) {
  const { client } = useServices();
  const conversation = useMemo(() => new Conversation(client, missionId), [client, missionId]);
  useEffect(() => client.follow(conversation), [client, conversation]);
  return (
    <div className="timon-view timon-task-transcript">
      <Transcript conversation={conversation} />
    </div>
  );
}

/** Where there is no chat to open, as in a widget, its transcript unfolds in place. */
function Row({ mission }: { mission: Mission }) {
  const { host } = useServices();
  const { projects } = useCatalogue();
  const [open, setOpen] = useState(false);
  const { agent, id, stage, model, cost_usd: cost } = mission;
  const show = () =>
    host.openChat ? attempt(host, () => host.openChat?.({ agent, missionId: id })) : setOpen(!open);
  const facts = [describeState(mission), model, cost !== null && dollars(cost), moment(mission.started_at)];
  return (
    <li>
      <button type="button" aria-expanded={host.openChat ? undefined : open} onClick={show}>
        <StateMark mission={mission} />
        <span className="timon-spacer">
          <strong>{stageTitle(stage ?? 'work', projects)}</strong> {agent}
          <div className="timon-hint">{facts.filter(Boolean).join(' · ')}</div>
        </span>
        <Icon name={host.openChat ? 'launch' : open ? 'caretDown' : 'caretRight'} />
      </button>
      {open && <Inline missionId={id} />}
    </li>
  );
}

export function MissionsView({ thread: { missions } }: { thread: Thread }) {
  if (!missions.length) return <Placeholder icon="timon" title="No agent has worked on it yet" />;
  return (
    <ul className="timon-task-missions" aria-label="Missions">
      {missions.map(mission => (
        <Row key={mission.id} mission={mission} />
      ))}
    </ul>
  );
}
