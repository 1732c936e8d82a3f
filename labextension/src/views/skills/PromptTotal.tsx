import type { SkillPlan } from '../../api/generated';
import type { TabProps } from '../agents/tab';
import { ESTIMATED, tokens } from './wording';

export function PromptTotal({ plan }: TabProps & { plan: SkillPlan }) {
  return (
    <div className="timon-skill-total" role="status" aria-label="Weight of the prompt">
      <strong>Skills {tokens(plan.tokens)}</strong>
      <p className="timon-hint">{ESTIMATED}</p>
    </div>
  );
}
