/** The two lists: what an agent would receive now, and what a mission did. */
import { useCallback, useRef } from 'react';

import type { Agent, Mission } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { useLoaded } from '../common/hooks';
import { useCatalogue, useServices } from '../services';
import { ItemList, type Selection } from './ItemList';
import { useInjections, usePromptStatus } from './usePrompt';
import { someNames } from './wording';

export function AgentInjections({ agent, ...selection }: Selection & { agent: Agent }) {
  const element = useRef<HTMLDivElement>(null);
  const loaded = useInjections({ agent: agent.name }, element);
  return (
    <div ref={element} className="timon-view">
      <ItemList
        loaded={loaded}
        agent={agent.name}
        takesInstructions={agent.global_instructions}
        {...selection}
      >
        <p className="timon-muted">What {agent.name} would be told if a mission started now.</p>
      </ItemList>
    </div>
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

interface MissionInjectionsProps extends Selection {
  mission: Mission;
  onCompare: () => void;
}

export function MissionInjections({ mission, onCompare, ...selection }: MissionInjectionsProps) {
  const { agents, backends } = useCatalogue();
  const element = useRef<HTMLDivElement>(null);
  const loaded = useInjections({ mission_id: mission.id }, element);
  const changed = usePromptStatus(mission.id, element).value?.changed ?? [];
  const added = (loaded.value ?? []).filter(item => item.scope === 'mission').map(item => item.name);
  const facts = {
    Backend: backends.find(backend => backend.name === mission.backend)?.title ?? mission.backend,
    Model: useModelName(mission),
    'Added skills': added.join(', ') || 'None'
  };
  // By ID, since another agent may have taken the name of a deleted one.
  const agent = agents.find(each => each.id === mission.agent_id);
  return (
    <div ref={element} className="timon-view">
      <ItemList loaded={loaded} agent={agent?.name} changed={changed} {...selection}>
        <p className="timon-muted">What this mission was told when it started.</p>
        <dl className="timon-injections-facts">
          {Object.entries(facts).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {changed.length > 0 && (
          <p className="timon-notice">
            <span>
              Changed since, for new missions: {someNames(changed)}.{' '}
              <LinkButton onClick={onCompare}>Compare</LinkButton>
            </span>
          </p>
        )}
      </ItemList>
    </div>
  );
}
