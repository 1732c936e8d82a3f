import type { Agent, Mission } from '../../api/generated';

/** There is only the agent that a home starts with, and nobody has talked to it. */
export function isFirstRun({ agents, missions }: { agents: Agent[]; missions: Mission[] }): boolean {
  return agents.every(agent => agent.main && missions.every(mission => mission.agent_id !== agent.id));
}
