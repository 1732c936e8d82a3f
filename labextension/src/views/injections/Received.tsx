import { useCallback, useRef } from 'react';

import type { Agent, Injection, Mission } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { Fact } from '../common/Fact';
import { useLoaded } from '../common/hooks';
import { useCatalogue, useServices } from '../services';
import { stageTitle } from '../stages/names';
import { ItemList, type Selection } from './ItemList';
import { useInjections, usePromptStatus } from './usePrompt';
import { someNames } from './wording';

interface ReceivedProps extends Selection {
  agent?: Agent;
  mission?: Mission;
  /** For an agent. Empty is a chat. */
  stage?: string;
  onCompare: () => void;
}

/** What the mission was told, or with none, what the agent would be. An edit outlasts a switch between them. */
export function Received({ agent, mission, stage, onCompare, ...selection }: ReceivedProps) {
  const { agents } = useCatalogue();
  const element = useRef<HTMLDivElement>(null);
  const loaded = useInjections(
    mission ? { mission_id: mission.id } : { agent: agent?.name ?? '', stage: stage || undefined },
    element
  );
  const changed = usePromptStatus(mission?.id ?? null, element).value?.changed ?? [];
  // By ID, since another agent may have taken the name of a deleted one.
  const owner = mission ? agents.find(each => each.id === mission.agent_id) : agent;
  return (
    <div ref={element} className="timon-view">
      <ItemList
        loaded={loaded}
        agent={owner?.name}
        changed={changed}
        takesInstructions={!mission && agent?.global_instructions}
        {...selection}
      >
        <p className="timon-muted">
          {mission
            ? 'What this mission was told when it started.'
            : `What ${agent?.name ?? 'it'} would be told if a mission started now.`}
        </p>
        {mission && <Facts mission={mission} items={loaded.value ?? []} />}
        {changed.length > 0 && (
          <p className="timon-notice">
            Changed since, for new missions: {someNames(changed)}.{' '}
            <LinkButton onClick={onCompare}>Compare</LinkButton>
          </p>
        )}
      </ItemList>
    </div>
  );
}

function Facts({ mission, items }: { mission: Mission; items: Injection[] }) {
  const { backends, projects } = useCatalogue();
  const added = items.filter(item => item.scope === 'mission').map(item => item.name);
  const facts = {
    ...(mission.stage && { Stage: stageTitle(mission.stage, projects) }),
    Backend: backends.find(backend => backend.name === mission.backend)?.title ?? mission.backend,
    Model: useModelName(mission),
    'Added skills': added.join(', ') || 'None'
  };
  return (
    <dl className="timon-injections-facts">
      {Object.entries(facts).map(([name, value]) => (
        <Fact key={name} name={name}>
          {value}
        </Fact>
      ))}
    </dl>
  );
}

/** A mission that names no model learns which one ran from its first turn. */
function useModelName({ id, model, state, turn }: Mission): string {
  const { client } = useServices();
  const known = turn > 1 || (state !== 'queued' && state !== 'working');
  const load = useCallback(
    () => client.call('mission.wait', { mission_id: id, turn: 1, timeout: 0 }),
    [client, id]
  );
  const ran = useLoaded(!model && known ? load : null).value?.model;
  return model ?? ran ?? 'The backend’s default';
}
