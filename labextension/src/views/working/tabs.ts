/** Which tabs there are, from what the agents are doing and what the account has chosen. */
import type { Activity, Agent, Project } from '../../api/generated';
import { counted } from '../common/format';
import { agentKey, type Choices, projectKey } from './choices';

export type TabState = Activity['state'] | 'idle';

/** The most urgent first. */
export const STATES: Record<TabState, string> = {
  waiting: 'Waiting for an answer',
  working: 'Working',
  queued: 'Queued',
  interrupted: 'Interrupted',
  done: 'Finished',
  stopped: 'Stopped',
  idle: 'Idle'
};

export interface Tab {
  key: string;
  label: string;
  state: TabState;
  /** An agent's missions, or a project's agents. */
  atWork: number;
  beganAt: number;
  /** Whose chat it opens. */
  agent: Agent;
  activity: Activity | undefined;
  /** A project's tab has these: its agents that have a state. */
  members?: Tab[];
  pinned: boolean;
  /** Its chat is on screen. */
  open: boolean;
  /** Why it cannot be hidden. */
  stays: string | undefined;
}

export interface Situation {
  agents: Agent[];
  projects: Project[];
  activities: Activity[];
  /** The names of the agents whose chats are on screen. */
  open: string[];
}

const URGENCY = Object.keys(STATES);
const { compare: byName } = new Intl.Collator(undefined, { numeric: true });

const byUrgency = (a: Tab, b: Tab) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state);
const isOrchestrator = (agent: Agent) => agent.main || agent.role?.toLowerCase() === 'orchestrator';

/** The number on a tab, if it shows one. An agent's single mission goes without saying. */
export function countOn({ atWork, members }: Tab): number | false {
  return atWork > (members ? 0 : 1) && atWork;
}

/** The count comes first, as on the tab, so that someone who speaks what they see names it. */
export function describe(tab: Tab): string {
  const [count, state] = [countOn(tab), STATES[tab.state]];
  return count ? `${counted(count, tab.members ? 'agent' : 'mission')} at work, ${state}` : state;
}

function standing(key: string, open: boolean, { pins }: Choices) {
  const pinned = pins.includes(key);
  return { key, open, pinned, stays: open ? 'Its chat is open.' : pinned ? 'It is pinned.' : undefined };
}

function agentTabs({ agents, activities, open }: Situation, choices: Choices): Tab[] {
  const doing = new Map(activities.map(each => [each.agent_id, each]));
  return [...agents]
    .sort((a, b) => byName(a.name, b.name))
    .map(agent => {
      const [activity, own] = [
        doing.get(agent.id),
        standing(agentKey(agent.id), open.includes(agent.name), choices)
      ];
      const seated = agent.main && choices.orchestrators_only;
      return {
        ...own,
        stays: seated ? 'The main orchestrator always shows.' : own.stays,
        label: agent.name,
        state: activity?.state ?? 'idle',
        atWork: activity?.at_work ?? 0,
        beganAt: activity ? Date.parse(activity.began_at) : 0,
        agent,
        activity
      };
    });
}

function projectTab(name: string, all: Tab[], { projects }: Situation, choices: Choices): Tab | undefined {
  const key = projectKey(name);
  const record = projects.find(each => projectKey(each.name) === key);
  const own = all.filter(tab => projectKey(tab.agent.project ?? '') === key).sort(byUrgency);
  const members = own.filter(tab => tab.activity && passes(tab, choices));
  const lead =
    all.find(tab => tab.agent.name === record?.pinned.orchestrator) ??
    own.find(tab => isOrchestrator(tab.agent)) ??
    own[0];
  // The chat of an agent that keeps a pinned tab is shown there.
  const open = own.some(tab => tab.open && !tab.pinned);
  return (
    lead && {
      ...standing(key, open, choices),
      label: record?.name ?? name,
      state: members[0]?.state ?? 'idle',
      atWork: members.filter(tab => tab.atWork).length,
      beganAt: Math.max(0, ...members.map(tab => tab.beganAt)),
      agent: lead.agent,
      activity: lead.activity,
      members
    }
  );
}

function passes(tab: Tab, choices: Choices): boolean {
  return Boolean(tab.members) || !choices.orchestrators_only || isOrchestrator(tab.agent);
}

function grouped(all: Tab[], situation: Situation, choices: Choices): Tab[] {
  const names = new Set(all.flatMap(tab => tab.agent.project?.toLowerCase() ?? []));
  return [
    ...all.filter(tab => !tab.agent.project || tab.pinned),
    ...[...names].flatMap(name => projectTab(name, all, situation, choices) ?? [])
  ];
}

/** Pins first, and the rest by name, so that no tab moves when its state changes. */
export function arrange(situation: Situation, choices: Choices): { tabs: Tab[]; hidden: Tab[] } {
  const ofAgents = agentTabs(situation, choices);
  const place = (tab: Tab) => (tab.pinned ? choices.pins.indexOf(tab.key) : choices.pins.length);
  const due = (choices.group_by_project ? grouped(ofAgents, situation, choices) : ofAgents)
    .filter(tab => tab.stays ?? (tab.state !== 'idle' && passes(tab, choices)))
    .sort((a, b) => place(a) - place(b) || byName(a.label, b.label));
  const isHidden = (tab: Tab) => !tab.stays && tab.beganAt <= (choices.hidden[tab.key] ?? -1);
  return { tabs: due.filter(tab => !isHidden(tab)), hidden: due.filter(isHidden) };
}

/** Those that there is room for, in their order, and the rest, the most urgent first. */
export function fit(tabs: Tab[], room: number, widthOf: (tab: Tab) => number): { shown: Tab[]; rest: Tab[] } {
  const claim = (tab: Tab) => (tab.open ? 0 : tab.pinned ? 1 : 2);
  const ranked = [...tabs].sort((a, b) => claim(a) - claim(b) || (claim(a) < 2 ? 0 : byUrgency(a, b)));
  let taken = 0;
  const rest = new Set(ranked.filter(tab => (taken += widthOf(tab)) > room));
  return { shown: tabs.filter(tab => !rest.has(tab)), rest: [...rest].sort(byUrgency) };
}
