import { useCallback } from 'react';

import type { SkillRead, SkillStat } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { counted, moment } from '../common/format';
import { useLive } from '../common/hooks';
import { PageLink } from '../common/PageLink';
import { Loading, Problem, Prose } from '../common/states';
import { attempt, useServices } from '../services';

const LISTED = 10;
const WAYS: Record<SkillRead['via'], string> = {
  skill_get: 'with skill_get',
  path: 'by its path',
  native: 'with the CLI’s skill tool'
};

function LatestReads({ stat: { agent, skill } }: { stat: SkillStat }) {
  const { client, host } = useServices();
  const load = useCallback(
    () => client.call('skill.reads', { agent, skill, limit: LISTED }),
    [client, agent, skill]
  );
  const { value: reads, error } = useLive(load, 'skill_reads');
  if (error) return <Problem message={error} />;
  if (!reads) return <Loading />;
  return (
    <ul aria-label="Latest reads">
      {reads.map((read, index) => (
        <li key={index}>
          {host.openChat ? (
            <LinkButton
              onClick={() => attempt(host, () => host.openChat?.({ agent, missionId: read.mission_id }))}
            >
              {read.title}
            </LinkButton>
          ) : (
            <span>{read.title}</span>
          )}
          <span className="timon-muted">
            {read.file} {WAYS[read.via]} · {moment(read.read_at)}
          </span>
        </li>
      ))}
    </ul>
  );
}

function explanation({ agent, skill, reads, missions_unmeasured: unmeasured }: SkillStat): string {
  if (reads === null) return 'Its missions ran on a backend without `skill_get`, so no read can be seen.';
  const evaluate = `timon skill evaluate ${skill} --agent ${agent} --should "A prompt that needs it"`;
  return [
    !reads && `An agent chooses a skill by its description. To test that, run \`${evaluate}\``,
    unmeasured && `Left out, as not measured: ${counted(unmeasured, 'mission')}.`
  ]
    .filter(Boolean)
    .join(' ');
}

export function StatDetail({ stat }: { stat: SkillStat }) {
  const { host } = useServices();
  const { agent, skill } = stat;
  const text = explanation(stat);
  return (
    <div className="timon-reads-detail">
      {text && (
        <p>
          <Prose text={text} />
        </p>
      )}
      {Boolean(stat.reads) && <LatestReads stat={stat} />}
      {host.showPage && stat.in_catalogue && (
        <p className="timon-reads-links">
          <PageLink page="skills" target={{ skill }}>
            Open the skill
          </PageLink>
          <PageLink page="injections" target={{ agent, item: skill }}>
            See it in the prompt
          </PageLink>
        </p>
      )}
    </div>
  );
}
