import { useCallback, useEffect } from 'react';

import type { SkillPlan } from '../../api/generated';
import type { TabProps } from '../agents/tab';
import { useKept, useLoaded } from '../common/hooks';
import { useServices } from '../services';
import { ESTIMATED, tokens } from './wording';

/** The tab stays mounted while the other tabs are typed in. */
const TYPING_MS = 300;

/** The whole prompt, for the form as it is. */
export function PromptTotal({ agent, settings, plan }: TabProps & { plan: SkillPlan }) {
  const { client } = useServices();
  const name = agent?.name;
  const { backend, profile, role, project, prompt, global_instructions, memory_scope } = settings;
  const weighRest = useCallback(async () => {
    const items = await client.call('agent.injections', {
      agent: name ?? 'the new agent',
      unsaved: !name,
      prompt: prompt.trim() ? prompt : undefined,
      ...{ backend, profile, role, project, global_instructions, memory_scope }
    });
    const rest = items.filter(item => item.kind !== 'skill' && item.kind !== 'folder_file');
    return rest.reduce((sum, item) => sum + item.tokens, 0);
  }, [client, name, backend, profile, role, project, prompt, global_instructions, memory_scope]);
  const { value, error, reload } = useLoaded(weighRest, TYPING_MS);
  // The plan is read again whenever a part of the prompt changes.
  useEffect(reload, [reload, plan]);
  const rest = useKept(value);
  const reads = plan.skills.reduce((sum, skill) => sum + (skill.read_tokens ?? 0), 0);
  return (
    <div className="timon-skill-total" role="status" aria-label="Weight of the prompt">
      <strong>
        Whole prompt {error ? 'unknown' : rest === undefined ? '…' : tokens(rest + plan.tokens)}
      </strong>
      <p className="timon-hint">
        Skills make up {tokens(plan.tokens)}.
        {reads > 0 && ` Reading the whole catalogue adds ${tokens(reads)}.`} {error ?? ESTIMATED}
      </p>
    </div>
  );
}
