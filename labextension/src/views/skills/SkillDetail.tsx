import { useCallback } from 'react';

import type { Skill } from '../../api/generated';
import { Button } from '../common/buttons';
import { download } from '../common/download';
import { Fold } from '../common/Fold';
import { counted } from '../common/format';
import { useLive } from '../common/hooks';
import { OriginBadge } from '../common/OriginBadge';
import { PageLink } from '../common/PageLink';
import { useLacking } from '../common/rights';
import { Problem, Prose } from '../common/states';
import type { PageProps } from '../page';
import { attempt, useServices } from '../services';
import { Attachments } from './Attachments';
import { EvaluationCell } from './EvaluationCell';
import { AllowedTools, SkillPath } from './facts';
import { SkillFiles } from './SkillFiles';
import { ESTIMATED, tokens } from './wording';

/** With no `skill`, the editor stays: a folder may vanish under an edit. */
export function SkillDetail({ id, skill, target, onTarget }: PageProps & { id: string; skill?: Skill }) {
  const system = skill?.source === 'system';
  return (
    <div className="timon-body">
      <div className="timon-page timon-skill">
        {skill && <Summary skill={skill} leftOut={target.leftOut} onDeleted={() => onTarget({})} />}
        {skill && !system && <Attachments skill={skill} />}
        <SkillFiles
          id={id}
          readOnly={Boolean(skill && skill.source !== 'home')}
          startEditing={Boolean(target.edit)}
        />
      </div>
    </div>
  );
}

function Summary({ skill, leftOut, onDeleted }: { skill: Skill; leftOut?: string; onDeleted: () => void }) {
  const { client, host } = useServices();
  const lacking = useLacking('skills:manage');
  const { id } = skill;
  const system = skill.source === 'system';
  const save = async () => {
    const { name, text } = await client.call('skill.export', { id });
    download(name, text, 'application/json');
  };
  const remove = async () => {
    const receiving = (await client.call('skill.recipients', { id })).filter(each => each.mode !== 'exclude');
    const body = `It is given to ${counted(receiving.length, 'agent')}. Its attachments are removed, and its folder moves to trash/skills in the Timon home.`;
    if (!(await host.confirm({ title: `Delete the skill ${id}?`, body, action: 'Delete' }))) return;
    await client.call('skill.delete', { id });
    onDeleted();
  };
  return (
    <section className="timon-skill-section" aria-label="About">
      <div className="timon-section-head">
        <div className="timon-actions">
          <h3>{id}</h3>
          <OriginBadge of={skill} />
          <span className="timon-badge">
            {skill.source === 'home' ? 'in the Timon home' : `${skill.source}, read-only`}
          </span>
        </div>
        <div className="timon-actions">
          <Button onClick={() => attempt(host, save)}>Export</Button>
          {skill.source === 'home' && (
            <Button disabled={!!lacking} title={lacking} onClick={() => attempt(host, remove)}>
              Delete
            </Button>
          )}
        </div>
      </div>
      <SkillPath path={skill.path} />
      {leftOut && (
        <p className="timon-notice">
          <Prose text={`Left out of the copy: ${leftOut}.`} />
        </p>
      )}
      {skill.description && <p>{skill.description}</p>}
      {skill.problem ? (
        <Problem message={`No agent receives this skill. ${skill.problem}`} />
      ) : (
        <>
          <p className="timon-hint">
            In the catalogue {tokens(skill.catalogue_tokens)}, and {tokens(skill.read_tokens)} more for a
            read. Imported {tokens(skill.import_tokens)}. {ESTIMATED}{' '}
            {!system && (
              <PageLink page="skill-reads" target={{ skill: id }}>
                See its reads
              </PageLink>
            )}
          </p>
          <AllowedTools tools={skill.allowed_tools} />
          {skill.warnings.map(warning => (
            <p key={warning} className="timon-skill-warning">
              <Prose text={warning} />
            </p>
          ))}
          <Suggestions skill={skill} />
          {!system && (
            <Fold summary="Evaluate its description">
              <EvaluationCell id={id} />
            </Fold>
          )}
        </>
      )}
      {system && (
        <p className="timon-notice">It comes with the work, and is imported. No exclusion removes it.</p>
      )}
    </section>
  );
}

function Suggestions({ skill: { id, warnings } }: { skill: Skill }) {
  const { client } = useServices();
  const { value } = useLive(
    useCallback(() => client.call('skill.lint', { id }), [client, id]),
    'skills'
  );
  const messages = (value ?? []).map(finding => finding.message).filter(each => !warnings.includes(each));
  if (messages.length === 0) return null;
  return (
    <Fold className="timon-hint" summary={counted(messages.length, 'suggestion')}>
      {messages.map(message => (
        <p key={message} className="timon-notice">
          <Prose text={message} />
        </p>
      ))}
    </Fold>
  );
}
