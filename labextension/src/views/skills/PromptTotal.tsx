import type { SkillPlan } from '../../api/generated';
import { sum } from '../injections/wording';
import type { PromptItems } from './usePromptItems';
import { ESTIMATED, tokens } from './wording';

/** The whole prompt, for the form as it is. */
export function PromptTotal({ items, error, plan }: PromptItems & { plan: SkillPlan }) {
  const rest = items?.filter(item => item.kind !== 'skill' && item.kind !== 'folder_file');
  const reads = plan.skills.reduce((total, skill) => total + (skill.read_tokens ?? 0), 0);
  return (
    <div className="timon-skill-total" role="status" aria-label="Weight of the prompt">
      <strong>
        Whole prompt {error ? 'unknown' : rest ? tokens(sum(rest, 'tokens') + plan.tokens) : '…'}
      </strong>
      <p className="timon-hint">
        Skills make up {tokens(plan.tokens)}.
        {reads > 0 && ` Reading the whole catalogue adds ${tokens(reads)}.`} {error ?? ESTIMATED}
      </p>
    </div>
  );
}
