import { useCallback, useState } from 'react';

import type { Agent, SkillPlan } from '../../api/generated';
import { asArguments } from '../agents/settings';
import { type TabProps, usePendingSave } from '../agents/tab';
import { useKept, useLive } from '../common/hooks';
import { useServices } from '../services';
import type { Mode } from './wording';

export type Choice = Exclude<Mode, 'exclude'> | null;

export interface SkillForm {
  /** Undefined until it is first known. The last one stays while the next is worked out. */
  plan?: SkillPlan;
  error?: string;
  reload: () => void;
  choiceOf: (id: string) => Choice;
  choose: (id: string, choice: Choice) => void;
  /** The agent's own attachments, as saved. */
  saved: Map<string, Mode>;
}

/** The checked skills of an agent's form, and what the agent would receive with them. */
export function useSkillForm({ agent, settings }: TabProps): SkillForm {
  const { client } = useServices();
  // Only what the user changed, so that a save does not undo a change made elsewhere.
  const [changes, setChanges] = useState(new Map<string, Choice>());
  const name = agent?.name ?? null;
  const { backend, profile, project, role, skill_delivery, denied_tools: denied } = settings;
  const load = useCallback(async () => {
    const { denied_tools } = asArguments({ denied_tools: denied });
    const form = { agent: name, backend, profile, project, role, skill_delivery, denied_tools };
    const [plan, attachments] = await Promise.all([
      client.call('skill.plan', { ...form, skills: Object.fromEntries(changes) }),
      name ? client.call('skill.attachment.list', { scope: 'agent', target: name }) : []
    ]);
    return { plan, saved: new Map(attachments.map(each => [each.skill, each.mode])) };
  }, [client, name, backend, profile, project, role, skill_delivery, denied, changes]);
  const { value, error, reload } = useLive(
    load,
    'skills',
    'vault',
    'profiles',
    'docs',
    'roles',
    'memory',
    'skill_reads'
  );
  const last = useKept(value);

  const save = useCallback(
    async (savedAgent: Agent) => {
      await client.call('skill.choose', { agent: savedAgent.name, skills: Object.fromEntries(changes) });
      // What was checked during the save stays.
      setChanges(last => new Map([...last].filter(([id, choice]) => changes.get(id) !== choice)));
    },
    [client, changes]
  );
  usePendingSave(changes.size > 0 ? save : null);

  const saved = last?.saved ?? new Map<string, Mode>();
  const savedChoice = (id: string): Choice => {
    const mode = saved.get(id);
    return mode && mode !== 'exclude' ? mode : null;
  };
  return {
    plan: last?.plan,
    error,
    reload,
    saved,
    choiceOf: id => (changes.has(id) ? (changes.get(id) ?? null) : savedChoice(id)),
    choose(id, choice) {
      const next = new Map(changes).set(id, choice);
      if (choice === savedChoice(id)) next.delete(id);
      setChanges(next);
    }
  };
}
