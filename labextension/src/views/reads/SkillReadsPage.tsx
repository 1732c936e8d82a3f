import { useCallback, useEffect, useState } from 'react';

import type { SkillStat } from '../../api/generated';
import { SelectField } from '../common/Field';
import { Fold } from '../common/Fold';
import { counted, exactCount } from '../common/format';
import { useLive } from '../common/hooks';
import { Failure, Loading, Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { isUnread, StatList } from './StatList';

/** A burst of missions is counted once. */
const SETTLE_MS = 500;

/** A mission that reads nothing changes the counts too. */
function useOnMissions(agent: string, reload: () => void): void {
  const { client } = useServices();
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = client.follow({
      failed: false,
      reset: () => undefined,
      receive(events) {
        const ended = events.some(
          each =>
            each.type === 'mission' &&
            each.mission.state !== 'working' &&
            each.mission.origin !== 'evaluation' &&
            (!agent || each.mission.agent === agent)
        );
        if (!ended) return;
        timer ??= setTimeout(() => {
          timer = undefined;
          reload();
        }, SETTLE_MS);
      }
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [client, agent, reload]);
}

function headline(stats: SkillStat[]): string {
  const unread = stats.filter(isUnread).length;
  const unmeasured = stats.filter(each => !each.measured).length;
  const [skills, agents] = [new Set(stats.map(each => each.skill)), new Set(stats.map(each => each.agent))];
  return [
    `${counted(skills.size, 'skill')} offered to ${counted(agents.size, 'agent')} in the last 30 days`,
    unread > 0 && `${exactCount(unread)} never seen read`,
    unmeasured > 0 && `${exactCount(unmeasured)} not measured`
  ]
    .filter(Boolean)
    .join(' · ');
}

export function SkillReadsPage({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const { agents } = useCatalogue();
  const agent = target.agent?.toLowerCase() ?? '';
  const load = useCallback(() => client.call('skill.stats', { agent: agent || null }), [client, agent]);
  const { value: stats, error, reload } = useLive(load, 'skill_reads', 'skills', 'agents');
  useOnMissions(agent, reload);
  // The target names only a skill, which several of the listed agents may have.
  const [reader, setReader] = useState('');

  const content = () => {
    if (error) return <Failure title="The counts could not be read" message={error} retry={reload} />;
    if (!stats) return <Loading />;
    if (!stats.length) {
      return (
        <Placeholder icon="bars" title="Nothing to count yet">
          <p>
            No mission{agent && ` of ${agent}`} had a catalogue skill in the last 30 days. Attach a skill in
            catalogue mode and start one. Imported skills have no counter.
          </p>
        </Placeholder>
      );
    }
    const named = stats.filter(each => each.skill === target.skill);
    const chosen = named.find(each => each.agent === reader) ?? named[0];
    const onChoose = (stat: SkillStat) => {
      setReader(stat.agent);
      onTarget({ agent, skill: stat === chosen ? '' : stat.skill });
    };
    const shared = { chosen, onChoose, withAgent: !agent };
    const current = stats.filter(each => each.in_catalogue);
    const others = stats.filter(each => !each.in_catalogue);
    return (
      <div className="timon-reads">
        {current.length > 0 && <p role="status">{headline(current)}</p>}
        <StatList stats={current} {...shared} />
        {others.length > 0 && (
          <Fold
            summary={`Offered earlier, and not in the catalogue now (${exactCount(others.length)})`}
            initiallyOpen={!current.length || chosen?.in_catalogue === false}
          >
            <StatList stats={others} {...shared} />
          </Fold>
        )}
        <p className="timon-hint">
          Counts are a minimum: Timon sees <code>skill_get</code>, and tool calls that open a skill’s file by
          its full path. Imported skills have no counter.
        </p>
      </div>
    );
  };
  const names = new Set([...agents.map(each => each.name), ...(agent ? [agent] : [])]);
  return (
    <>
      <div className="timon-reads-choices">
        <SelectField
          label="Agent"
          value={agent}
          options={[
            { value: '', label: 'All agents' },
            ...[...names].map(value => ({ value, label: value }))
          ]}
          onChange={name => onTarget({ agent: name })}
        />
      </div>
      {content()}
    </>
  );
}
