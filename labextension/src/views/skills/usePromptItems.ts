import { useCallback, useEffect } from 'react';

import type { Injection, SkillPlan } from '../../api/generated';
import type { TabProps } from '../agents/tab';
import { useKept, useLoaded } from '../common/hooks';
import { useServices } from '../services';

/** The tab stays mounted while the other tabs are typed in. */
const TYPING_MS = 300;

export interface PromptItems {
  items?: Injection[];
  error?: string;
}

/** The prompt with the form's settings, and the skills as they are saved. */
export function usePromptItems({ agent, settings }: TabProps, plan: SkillPlan): PromptItems {
  const { client } = useServices();
  const name = agent?.name;
  const { backend, profile, role, project, prompt, global_instructions, memory_scope } = settings;
  const load = useCallback(
    () =>
      client.call('agent.injections', {
        agent: name ?? 'the new agent',
        unsaved: !name,
        prompt: prompt.trim() ? prompt : undefined,
        ...{ backend, profile, role, project, global_instructions, memory_scope }
      }),
    [client, name, backend, profile, role, project, prompt, global_instructions, memory_scope]
  );
  const { value, error, reload } = useLoaded(load, TYPING_MS);
  // The plan is read again whenever a part of the prompt changes.
  useEffect(reload, [reload, plan]);
  return { items: useKept(value), error };
}
