import type { Injection, ResolvedSkill, Skill, WeighedSkill } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { PageLink } from '../common/PageLink';
import { Problem } from '../common/states';
import { readCount } from '../injections/wording';
import { attempt, useServices } from '../services';
import { AllowedTools } from './facts';
import type { SkillForm } from './useSkillForm';
import { MODE_LABELS, MODE_STATES, reach, tokens } from './wording';

export interface RowContext {
  /** Undefined until it is saved. */
  agent?: string;
  form: SkillForm;
  lacking?: string;
  /** Every skill is pasted whole, whatever its mode. */
  pasted: boolean;
  skills: Map<string, Skill>;
  /** Those that the agent would receive. */
  weighed: Map<string, WeighedSkill>;
  /** The saved ones, with their reads. */
  counted: Map<string | null, Injection>;
}

export function OwnRow({ id, ...context }: RowContext & { id: string }) {
  const { form, lacking, pasted } = context;
  const [skill, choice, weighed] = [context.skills.get(id), form.choiceOf(id), context.weighed.get(id)];
  const problem = skill ? skill.problem : 'Its folder is gone.';
  const excluded = form.saved.get(id) === 'exclude';
  return (
    <li className="timon-skill-row" aria-label={id}>
      <div className="timon-section-head">
        <label className="timon-check" title={lacking}>
          <input
            type="checkbox"
            checked={choice !== null}
            disabled={!!lacking || (!!problem && !choice)}
            onChange={event => form.choose(id, event.target.checked ? 'catalogue' : null)}
          />
          <strong>{id}</strong>
        </label>
        {choice && (
          <div className="timon-segments" role="group" aria-label={`Mode of ${id}`}>
            {(['catalogue', 'import'] as const).map(mode => (
              <button
                key={mode}
                type="button"
                aria-pressed={mode === (pasted ? 'import' : choice)}
                disabled={pasted || !!lacking}
                title={lacking}
                onClick={() => form.choose(id, mode)}
              >
                {MODE_LABELS[mode]}
              </button>
            ))}
          </div>
        )}
      </div>
      <Description skill={skill} />
      <Problem message={problem} />
      {excluded && (
        <p className="timon-actions timon-hint">
          Excluded for this agent. <ExclusionButton id={id} {...context} />
        </p>
      )}
      {choice && weighed ? (
        <Weight skill={weighed} counted={context.counted.get(id)} />
      ) : (
        skill &&
        !problem &&
        !excluded && (
          <p className="timon-hint">
            {pasted
              ? `At least ${tokens(skill.import_tokens)}`
              : `${tokens(skill.catalogue_tokens)} in the catalogue, ${tokens(skill.import_tokens)} imported`}
          </p>
        )
      )}
    </li>
  );
}

export function InheritedRow({ ruling, ...context }: RowContext & { ruling: ResolvedSkill }) {
  const { id, mode } = ruling;
  const { form, lacking } = context;
  const [excluded, own, weighed] = [
    form.saved.get(id) === 'exclude',
    form.choiceOf(id),
    context.weighed.get(id)
  ];
  return (
    <li className="timon-skill-row" aria-label={id} data-withheld={!weighed}>
      <div className="timon-actions">
        <SkillLink id={id} title="See who receives it" />
        <span className="timon-badge">
          {MODE_STATES[mode]} for {reach(ruling)}
        </span>
      </div>
      <Description skill={context.skills.get(id)} />
      <Problem message={ruling.note} />
      {weighed && !own && <Weight skill={weighed} counted={context.counted.get(id)} />}
      <p className="timon-actions timon-hint">
        {excluded ? 'Excluded for this agent.' : own && 'Its own attachment decides.'}
        {(excluded || mode !== 'exclude') && <ExclusionButton id={id} {...context} />}
        {!excluded && !own && !ruling.note && (
          <LinkButton
            disabled={!!lacking}
            title={lacking}
            onClick={() => form.choose(id, mode === 'import' ? mode : 'catalogue')}
          >
            Add to its own
          </LinkButton>
        )}
      </p>
    </li>
  );
}

export function SystemRow({ skill }: { skill: WeighedSkill }) {
  return (
    <li className="timon-skill-row" aria-label={skill.id}>
      <div className="timon-actions">
        <SkillLink id={skill.id} title="Read it" />
        <span className="timon-badge">imported</span>
      </div>
      <p className="timon-hint">{skill.note}</p>
      <Weight skill={skill} />
    </li>
  );
}

function SkillLink({ id, title }: { id: string; title: string }) {
  const name = <strong>{id}</strong>;
  return (
    <PageLink page="skills" target={{ skill: id }} title={title} otherwise={name}>
      {name}
    </PageLink>
  );
}

function Description({ skill }: { skill?: Skill }) {
  if (!skill || skill.problem) return null;
  return (
    <>
      <p className="timon-skill-description" title={skill.description}>
        {skill.description}
      </p>
      <AllowedTools tools={skill.allowed_tools} />
    </>
  );
}

function Weight({ skill, counted }: { skill: WeighedSkill; counted?: Injection }) {
  const known =
    counted && (counted.measured === false || (skill.mode === 'catalogue' && counted.reads !== null));
  const reads = known && readCount(counted);
  return (
    <>
      <p className="timon-hint">
        {tokens(skill.tokens)}
        {skill.read_tokens !== null && `, and ${tokens(skill.read_tokens)} more for a read`}{' '}
        {reads && (
          <span
            className="timon-badge"
            title="In the last 30 days"
            data-warning={Boolean(counted.measured && counted.missions_offered && !counted.reads)}
          >
            {reads}
          </span>
        )}
      </p>
      {skill.left_out.length > 0 && (
        <p className="timon-skill-warning">
          Not pasted, as too large or not text: {skill.left_out.join(', ')}
        </p>
      )}
    </>
  );
}

function ExclusionButton({ id, agent, form, lacking }: RowContext & { id: string }) {
  const { client, host } = useServices();
  const excluded = form.saved.get(id) === 'exclude';
  const place = { id, scope: 'agent' as const, target: agent };
  const toggle = () =>
    excluded
      ? client.call('skill.detach', place)
      : client.call('skill.attach', { ...place, mode: 'exclude' });
  const why = agent ? lacking : 'Save the agent first.';
  return (
    <LinkButton disabled={!!why} title={why} onClick={() => attempt(host, toggle)}>
      {excluded ? 'Lift the exclusion' : 'Exclude for this agent'}
    </LinkButton>
  );
}
