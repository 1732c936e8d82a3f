import { useCallback, useRef } from 'react';

import type { OutsideSkill, Skill } from '../../api/generated';
import { useLive } from '../common/hooks';
import { Listing } from '../common/Listing';
import { Split } from '../common/Split';
import { Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { ImportOutside, ImportSkill } from './ImportSkill';
import { NewSkill } from './NewSkill';
import { SkillDetail } from './SkillDetail';
import { SkillList } from './SkillList';
import { useSkills } from './useSkills';

/** The target is `{ skill }`, `{ outside }` with a path, or `{ form }` with `new` or `import`. */
export function SkillsPage({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const element = useRef<HTMLDivElement>(null);
  const loaded = useSkills(element);
  const outside = useLive(
    useCallback(() => client.call('skill.discover', {}), [client]),
    'skills'
  );
  const shared = { target, onTarget, outside: outside.value ?? [] };
  return (
    <div ref={element} className="timon-view">
      <Listing loaded={loaded} failure="The skills cannot be read">
        {skills => (
          <Split
            list={<SkillList {...shared} skills={skills} outsideError={outside.error} />}
            chosen={Boolean(target.skill ?? target.outside ?? target.form)}
            backLabel="All skills"
            onBack={() => onTarget({})}
          >
            <Chosen {...shared} skills={skills} />
          </Split>
        )}
      </Listing>
    </div>
  );
}

function Chosen({
  target,
  onTarget,
  skills,
  outside
}: PageProps & { skills: Skill[]; outside: OutsideSkill[] }) {
  const found = outside.find(each => each.path === target.outside);
  if (target.skill) {
    const skill = skills.find(each => each.id === target.skill);
    return (
      <SkillDetail key={target.skill} id={target.skill} skill={skill} target={target} onTarget={onTarget} />
    );
  }
  if (found) return <ImportOutside key={found.path} found={found} skills={skills} onTarget={onTarget} />;
  if (target.form === 'new') return <NewSkill skills={skills} onTarget={onTarget} />;
  if (target.form === 'import') return <ImportSkill skills={skills} onTarget={onTarget} />;
  return (
    <Placeholder icon="spark" title="Skills">
      <p>
        A skill is a folder of instructions for one kind of work. An agent is told of it in one line, and
        reads it when it needs it. Choose one to see it, and who receives it.
      </p>
    </Placeholder>
  );
}
