import { useRef, useState } from 'react';

import type { Skill, SkillPlan } from '../../api/generated';
import type { TabProps } from '../agents/tab';
import { SelectField } from '../common/Field';
import { PageLink } from '../common/PageLink';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { PromptTotal } from './PromptTotal';
import { InheritedRow, OwnRow, type RowContext, SystemRow } from './rows';
import { usePromptItems } from './usePromptItems';
import { type SkillForm, useSkillForm } from './useSkillForm';
import { useSkills } from './useSkills';
import { matches } from './wording';

const DELIVERIES = [
  { value: 'auto' as const, label: 'Automatic: read when needed' },
  { value: 'inline' as const, label: 'Inline: paste them all' },
  { value: 'native' as const, label: 'Native: as the CLI’s own skills' }
];
const SEARCHED_FROM = 8;
const OFFERED_AT_ONCE = 50;

export function SkillsTab(props: TabProps) {
  const element = useRef<HTMLDivElement>(null);
  const skills = useSkills(element);
  const form = useSkillForm(props);
  const error = skills.error ?? form.error;
  return (
    <div ref={element} className="timon-form timon-skills-tab">
      {skills.value && form.plan ? (
        <Sections {...props} skills={skills.value} form={form} plan={form.plan} />
      ) : error ? (
        <Failure
          title="The skills cannot be read"
          message={error}
          retry={skills.error ? skills.reload : form.reload}
        />
      ) : (
        <Loading />
      )}
    </div>
  );
}

function Sections({
  skills,
  form,
  plan,
  ...tab
}: TabProps & { skills: Skill[]; form: SkillForm; plan: SkillPlan }) {
  const { agent, settings, change } = tab;
  const prompt = usePromptItems(tab, plan);
  const context: RowContext = {
    counted: new Map(prompt.items?.filter(item => item.kind === 'skill').map(item => [item.key, item])),
    agent: agent?.name,
    form,
    lacking: useLacking('agents:manage'),
    pasted: plan.route === 'pasted',
    skills: new Map(skills.map(skill => [skill.id, skill])),
    weighed: new Map(plan.skills.map(skill => [skill.id, skill]))
  };
  const system = plan.skills.filter(skill => skill.scope === 'system');
  return (
    <>
      <PromptTotal {...prompt} plan={plan} />
      <Problem message={form.error} />
      <SelectField
        label="Delivery"
        value={settings.skill_delivery}
        options={DELIVERIES}
        hint={plan.note ?? 'The agent reads a catalogue skill with `skill_get`.'}
        onChange={skill_delivery => change({ skill_delivery })}
      />
      {plan.cancelled.length > 0 && (
        <p className="timon-skill-warning" role="status">
          Checked, but cancelled by an exclusion for this agent: {plan.cancelled.join(', ')}.
        </p>
      )}
      <OwnSkills context={context} plan={plan} />
      {plan.inherited.length > 0 && (
        <section aria-label="Inherited skills">
          <h4>Inherited</h4>
          <p className="timon-hint">
            {agent ? 'An exclusion is saved at once.' : 'Save the agent before you exclude one.'}
          </p>
          <ul>
            {plan.inherited.map(ruling => (
              <InheritedRow key={ruling.id} ruling={ruling} {...context} />
            ))}
          </ul>
        </section>
      )}
      {system.length > 0 && (
        <section aria-label="System skills">
          <h4>System</h4>
          <ul>
            {system.map(skill => (
              <SystemRow key={skill.id} skill={skill} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

function OwnSkills({ context, plan }: { context: RowContext; plan: SkillPlan }) {
  const [query, setQuery] = useState('');
  const { form, skills } = context;
  const inherited = new Set(plan.inherited.map(each => each.id));
  const home = [...skills.values()].filter(skill => skill.source !== 'system').map(skill => skill.id);
  // In the saved order, so that a row does not jump away from the click that checks it.
  const ids = [...new Set([...form.saved.keys(), ...home])].filter(
    id =>
      (!inherited.has(id) || form.choiceOf(id) || (form.saved.get(id) ?? 'exclude') !== 'exclude') &&
      matches(query, skills.get(id) ?? { id, description: '' })
  );
  const shown = ids.filter((id, index) => index < form.saved.size + OFFERED_AT_ONCE || form.choiceOf(id));
  return (
    <section aria-label="Own skills">
      <div className="timon-section-head">
        <h4>Its own</h4>
        <PageLink page="skills">Manage skills</PageLink>
      </div>
      <p className="timon-hint">
        {context.lacking ??
          (context.pasted
            ? 'Every skill is pasted whole, so the mode is locked. Your choice of mode is kept.'
            : 'Catalogue puts one line in the prompt; Import pastes the whole skill.')}
      </p>
      {home.length >= SEARCHED_FROM && (
        <input
          aria-label="Search skills"
          placeholder="Search skills"
          value={query}
          onChange={event => setQuery(event.target.value)}
          onKeyDown={event => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      <ul className="timon-skill-offer">
        {shown.map(id => (
          <OwnRow key={id} id={id} {...context} />
        ))}
      </ul>
      {ids.length === 0 && (
        <p className="timon-muted">{query ? 'None matches.' : 'There is no skill to add yet.'}</p>
      )}
      {ids.length > shown.length && (
        <p className="timon-hint">And {ids.length - shown.length} more: search for them.</p>
      )}
    </section>
  );
}
