import { useRef } from 'react';

import { IconButton } from '../common/buttons';
import { CheckField } from '../common/Field';
import { Problem } from '../common/states';
import { attempt, useServices } from '../services';
import { useSkills } from '../skills/useSkills';
import { type Mode, MODE_LABELS } from '../skills/wording';
import { useStageForm } from './form';
import { isAuditor, takesAuditor } from './names';
import { CopyToOthers } from './parts';

const SYSTEM_SKILLS = {
  'timon-task': 'how to end a task, and without that the task is blocked',
  'timon-worktree': "to leave your checkout and the repository's other branches alone",
  'timon-notebook': 'to change notebooks through the notebook tools, which keep your open copy safe'
};

export function StageSkills({ stage, among }: { stage: string; among: string[] }) {
  const { host } = useServices();
  const element = useRef<HTMLDivElement>(null);
  const { value: known = [], error } = useSkills(element);
  const form = useStageForm();
  const { skills, systemOff } = form.values(stage);
  const set = (id: string, mode: Mode | null) => {
    const others = Object.entries(skills).filter(([each]) => each !== id);
    form.edit(stage, { skills: mode ? { ...skills, [id]: mode } : Object.fromEntries(others) });
  };
  const switchSystem = async (id: string, tells: string, on: boolean) => {
    const body = `On this stage the agent will no longer be told ${tells}. Its auditor keeps the skill.`;
    if (on || (await host.confirm({ title: `Switch off ${id}?`, body, action: 'Switch it off' })))
      form.edit(stage, { systemOff: on ? systemOff.filter(each => each !== id) : [...systemOff, id].sort() });
  };
  const offered = known.filter(skill => skill.source !== 'system' && !skill.problem && !skills[skill.id]);
  const system = Object.entries(SYSTEM_SKILLS).filter(
    ([id]) => takesAuditor(stage) || id === 'timon-notebook'
  );
  return (
    <div ref={element} className="timon-field" role="group" aria-label="Skills">
      <div className="timon-section-head">
        <strong>Skills</strong>
        <CopyToOthers what="skills" {...{ stage, among }} />
      </div>
      <p className="timon-hint">
        {isAuditor(stage)
          ? "An auditor has only the skills that are given to it, and none of the agent's."
          : 'It has those of its Skills tab. What you set here decides on this stage.'}
      </p>
      {Object.entries(skills).map(([id, mode]) => (
        <div key={id} className="timon-stage-skill">
          <span className="timon-ellipsis">{id}</span>
          <select
            aria-label={`Mode of ${id}`}
            value={mode}
            onChange={event => set(id, event.target.value as Mode)}
          >
            {Object.entries(MODE_LABELS).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
          <IconButton icon="close" label={`Remove ${id}`} onClick={() => set(id, null)} />
        </div>
      ))}
      <select
        aria-label="Add a skill"
        value=""
        disabled={!offered.length}
        onChange={event => set(event.target.value, 'catalogue')}
      >
        <option value="">{offered.length ? 'Add or exclude a skill' : 'There is no other skill'}</option>
        {offered.map(({ id }) => (
          <option key={id}>{id}</option>
        ))}
      </select>
      {!isAuditor(stage) && (
        <div className="timon-stage-choices" role="group" aria-label="System skills">
          <span className="timon-hint">System skills</span>
          {system.map(([id, tells]) => (
            <CheckField
              key={id}
              label={id}
              value={!systemOff.includes(id)}
              onChange={on => attempt(host, () => switchSystem(id, tells, on))}
            />
          ))}
        </div>
      )}
      <Problem message={error} />
    </div>
  );
}
