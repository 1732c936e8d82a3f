import { type KeyboardEvent, type ReactNode, useState } from 'react';

import type { OutsideSkill, Skill } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { compactCount } from '../common/format';
import { useLacking } from '../common/rights';
import { SplitEntry } from '../common/Split';
import { Problem } from '../common/states';
import type { PageProps } from '../page';
import { matches } from './wording';

interface SkillListProps extends PageProps {
  skills: Skill[];
  outside: OutsideSkill[];
  outsideError?: string;
}

export function SkillList({ skills, outside, outsideError, target, onTarget }: SkillListProps) {
  const [query, setQuery] = useState('');
  const lacking = useLacking('skills:manage');
  const entries = (source: Skill['source']) =>
    skills
      .filter(skill => skill.source === source && matches(query, skill))
      .map(skill => (
        <SplitEntry
          key={skill.id}
          title={skill.id}
          aside={
            skill.problem ? (
              <span className="timon-skill-broken">unreadable</span>
            ) : (
              `≈${compactCount(skill.read_tokens)} tokens`
            )
          }
          detail={skill.problem ? 'No agent receives it.' : skill.description}
          chosen={skill.id === target.skill}
          onChoose={() => onTarget({ skill: skill.id })}
        />
      ));
  const [own, system] = [entries('home'), entries('system')];
  const [ofLibrary, ofPlugins] = [entries('library'), entries('plugin')];
  const theirs = outside.filter(each => matches(query, each));
  return (
    <div onKeyDown={moveAlongEntries}>
      <div className="timon-skill-tools">
        <input
          aria-label="Search skills"
          placeholder="Search skills"
          value={query}
          onChange={event => setQuery(event.target.value)}
        />
        <div className="timon-actions">
          <Button
            look="primary"
            disabled={!!lacking}
            title={lacking}
            onClick={() => onTarget({ form: 'new' })}
          >
            <Icon name="add" /> New skill
          </Button>
          <Button disabled={!!lacking} title={lacking} onClick={() => onTarget({ form: 'import' })}>
            Import…
          </Button>
        </div>
        <p className="timon-hint">{lacking}</p>
      </div>
      <Group title="Your skills">
        {own}
        {own.length === 0 && (
          <p className="timon-hint">{query ? 'None matches.' : 'None yet. Write one, or import a folder.'}</p>
        )}
      </Group>
      {ofLibrary.length > 0 && <Group title="The operator’s library">{ofLibrary}</Group>}
      {ofPlugins.length > 0 && <Group title="From plugins">{ofPlugins}</Group>}
      {system.length > 0 && <Group title="System skills">{system}</Group>}
      {(theirs.length > 0 || outsideError) && (
        <Group title="Claude Code’s own">
          <p className="timon-hint">Not available in missions until imported.</p>
          <Problem message={outsideError} />
          {theirs.map(each => (
            <SplitEntry
              key={each.path}
              title={each.id}
              aside={each.kind}
              detail={each.problem ?? each.description}
              chosen={each.path === target.outside}
              onChoose={() => onTarget({ outside: each.path })}
            />
          ))}
        </Group>
      )}
    </div>
  );
}

function Group({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="timon-skill-group" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function moveAlongEntries(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, .timon-split-entry')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}
