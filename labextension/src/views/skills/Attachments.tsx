import { type FormEvent, useCallback, useId, useState } from 'react';

import type { Skill, SkillAttachment, SkillRecipient } from '../../api/generated';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { useLive, useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Loading, Problem } from '../common/states';
import { attempt, useCatalogue, useServices } from '../services';
import { isValidFor, knownStages } from '../stages/names';
import { type Mode, MODE_LABELS, MODE_STATES, reach } from './wording';

type Scope = SkillAttachment['scope'];
type Place = Pick<SkillAttachment, 'scope' | 'target'>;

const SCOPE_LABELS: Record<Scope, string> = {
  all: 'Every agent',
  project: 'Project',
  role: 'Role',
  agent: 'Agent',
  stage: 'Stage of an agent'
};

export function Attachments({ skill: { id } }: { skill: Skill }) {
  const { client } = useServices();
  const task = useTask();
  const [forOne, forMany] = [
    useLacking('agents:manage'),
    useLacking('agents:manage', 'agents:privileged-config')
  ];
  const lackingFor = (scope: Scope) => (scope === 'agent' || scope === 'stage' ? forOne : forMany);
  const load = useCallback(
    () =>
      Promise.all([client.call('skill.attachment.list', { id }), client.call('skill.recipients', { id })]),
    [client, id]
  );
  const { value, error } = useLive(load, 'skills', 'agents');
  const [attachments, recipients] = value ?? [];
  const attach = ({ scope, target }: Place, mode: Mode) =>
    client.call('skill.attach', { id, scope, target, mode });
  return (
    <section className="timon-skill-section" aria-label="Attachments">
      <div>
        <h4>Attachments</h4>
        <p className="timon-hint">
          Catalogue puts one line in the prompt; Import pastes the whole skill. The narrowest attachment
          decides. A change is saved at once, and applies to new missions.
        </p>
      </div>
      {!value && !error && <Loading />}
      {attachments?.map(({ scope, target, mode }) => {
        const [whom, lacking] = [reach({ scope, target }), lackingFor(scope)];
        return (
          <div key={whom} className="timon-skill-attachment">
            <span>
              {SCOPE_LABELS[scope]} <strong>{target}</strong>
            </span>
            <ModeSelect
              label={`Mode for ${whom}`}
              scope={scope}
              mode={mode}
              lacking={lacking}
              onChange={next => task.run(() => attach({ scope, target }, next))}
            />
            <IconButton
              icon="close"
              label={`Remove from ${whom}`}
              title={lacking ?? `Remove from ${whom}`}
              disabled={!!lacking}
              onClick={() => task.run(() => client.call('skill.detach', { id, scope, target }))}
            />
          </div>
        );
      })}
      <NewAttachment lackingFor={lackingFor} add={(place, mode) => task.run(() => attach(place, mode))} />
      <Problem message={error ?? task.error} />
      {recipients && <Recipients recipients={recipients} />}
    </section>
  );
}

interface ModeSelectProps {
  label: string;
  scope: Scope;
  mode: Mode;
  lacking?: string;
  onChange: (mode: Mode) => void;
}

function ModeSelect({ label, scope, mode, lacking, onChange }: ModeSelectProps) {
  return (
    <select
      aria-label={label}
      value={mode}
      disabled={!!lacking}
      title={lacking}
      onChange={event => onChange(event.target.value as Mode)}
    >
      {Object.entries(MODE_LABELS).map(
        ([value, text]) =>
          !(scope === 'all' && value === 'exclude') && (
            <option key={value} value={value}>
              {text}
            </option>
          )
      )}
    </select>
  );
}

/** A project or role may also be a mere name on an agent. */
function useTargets(scope: Scope): string[] {
  const { agents, projects, roles } = useCatalogue();
  const saved = scope === 'project' ? projects : scope === 'role' ? roles : [];
  if (scope === 'stage') {
    const stages = knownStages(projects);
    return agents.flatMap(agent =>
      stages.filter(it => isValidFor(agent, it)).map(it => `${agent.name}:${it}`)
    );
  }
  const used = scope === 'all' ? [] : agents.map(agent => agent[scope === 'agent' ? 'name' : scope] ?? '');
  return [...new Set([...saved.map(each => each.name), ...used])].filter(Boolean).sort();
}

function NewAttachment(props: {
  lackingFor: (scope: Scope) => string | undefined;
  add: (place: Place, mode: Mode) => void;
}) {
  const listId = useId();
  const [scope, setScope] = useState<Scope>('agent');
  const [target, setTarget] = useState('');
  const [wanted, setMode] = useState<Mode>('catalogue');
  const mode = scope === 'all' && wanted === 'exclude' ? 'catalogue' : wanted;
  const lacking = props.lackingFor(scope);
  const known = useTargets(scope);
  const submit = (event: FormEvent) => {
    event.preventDefault();
    props.add({ scope, target: target || null }, mode);
  };
  return (
    <form className="timon-skill-attach" aria-label="New attachment" onSubmit={submit}>
      <select
        aria-label="Scope"
        value={scope}
        onChange={event => {
          setScope(event.target.value as Scope);
          setTarget('');
        }}
      >
        {Object.entries(SCOPE_LABELS).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      {scope !== 'all' && (
        <input
          aria-label="Target"
          list={listId}
          autoComplete="off"
          placeholder={scope === 'stage' ? 'agent:stage' : `Which ${scope}?`}
          value={target}
          onChange={event => setTarget(event.target.value)}
        />
      )}
      <datalist id={listId}>
        {known.map(name => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <ModeSelect label="Mode" scope={scope} mode={mode} onChange={setMode} />
      <Button type="submit" disabled={!!lacking || (scope !== 'all' && !target.trim())} title={lacking}>
        Attach
      </Button>
      <span className="timon-hint">{lacking}</span>
    </form>
  );
}

function Recipients({ recipients }: { recipients: SkillRecipient[] }) {
  const { host } = useServices();
  if (recipients.length === 0) return <p className="timon-hint">No agent receives it yet.</p>;
  return (
    <>
      <h4>Who receives it</h4>
      <ul className="timon-skill-recipients" aria-label="Who receives it">
        {recipients.map(each => (
          <li key={`${each.agent} ${reach(each)}`}>
            {host.editAgent ? (
              <LinkButton
                onClick={() =>
                  attempt(host, () =>
                    host.editAgent?.(each.agent, each.scope === 'stage' ? 'Stages' : 'Skills')
                  )
                }
              >
                {each.agent}
              </LinkButton>
            ) : (
              each.agent
            )}{' '}
            <span className="timon-hint">
              {MODE_STATES[each.mode]}, by{' '}
              {each.scope === 'agent' ? 'its own attachment' : `the attachment to ${reach(each)}`}
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}
