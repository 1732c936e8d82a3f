import type { Activity as Doing } from '../../api/generated';
import { above, type Hierarchy } from './hierarchy';

export type Activity = 'working' | 'waiting';

export const ACTIVITIES: Record<Activity, string> = { working: 'working', waiting: 'waiting for an answer' };

/** By ID: what each agent does, and what is done below each branch. One that waits outranks those at work. */
export function activities({ byId }: Hierarchy, all: Doing[]) {
  const [own, below] = [new Map<string, Activity>(), new Map<string, Activity>()];
  for (const { agent_id, state } of all)
    if (state === 'working' || state === 'waiting') own.set(agent_id, state);
  for (const [id, activity] of own) {
    const branch = byId.get(id);
    for (const each of branch ? above(branch) : [])
      if (below.get(each.id) !== 'waiting') below.set(each.id, activity);
  }
  return { own, below };
}
