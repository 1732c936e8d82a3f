import type { Agent, Backend, Mission } from '../../api/generated';
import { useCatalogue, useStore } from '../services';
import { ModelPicker } from './ModelPicker';
import type { ChatSession } from './session';
import { Usage } from './Usage';
import { useMission } from './useMission';

/** What a chat is about. Its agent or backend may have been removed. */
export function useChat(session: ChatSession): { mission: Mission | null; agent?: Agent; backend?: Backend } {
  const { agents, backends } = useCatalogue();
  const { agent: name, conversation } = useStore(session);
  const mission = useMission(conversation);
  const agent = agents.find(candidate =>
    mission ? candidate.id === mission.agent_id : candidate.name === name
  );
  return {
    mission,
    agent,
    backend: backends.find(candidate => candidate.name === (mission ?? agent)?.backend)
  };
}

/** The model picker, and the tokens and cost. */
export function ChatBar({ session }: { session: ChatSession }) {
  const { choice } = useStore(session);
  const { mission, agent, backend } = useChat(session);
  const settings = mission ?? agent;
  return (
    <div className="timon-row timon-chat-bar">
      {backend && (
        <ModelPicker
          session={session}
          backend={backend}
          owner={mission?.owner}
          choice={choice ?? { model: settings?.model ?? '', thinking: settings?.thinking ?? '' }}
        />
      )}
      <span className="timon-spacer" />
      {mission && <Usage mission={mission} />}
    </div>
  );
}
