import { useState } from 'react';

import type { SkillStat } from '../../api/generated';
import { Icon, LinkButton } from '../common/buttons';
import { counted, exactCount } from '../common/format';
import { StatDetail } from './StatDetail';

const PAGE = 100;

export function isUnread(stat: SkillStat): boolean {
  return stat.reads === 0;
}

/** What is not measured sorts last. */
function share({ missions_read: read, missions_offered: offered }: SkillStat): number {
  return read === null ? 2 : read / offered;
}

function Figures({ stat }: { stat: SkillStat }) {
  const offered = counted(stat.missions_offered, 'mission');
  if (stat.reads === null) {
    return (
      <>
        <span className="timon-reads-verdict timon-muted">not measured</span>
        <small>offered to {offered}</small>
      </>
    );
  }
  return (
    <>
      <span className="timon-reads-verdict">
        {stat.reads ? `at least ${counted(stat.reads, 'read')}` : 'never seen read'}
      </span>
      <small>
        <span className="timon-reads-bar" aria-hidden>
          <span style={{ width: `${share(stat) * 100}%` }} />
        </span>
        {exactCount(stat.missions_read)} of {offered}
      </small>
    </>
  );
}

interface StatListProps {
  stats: SkillStat[];
  chosen: SkillStat | undefined;
  onChoose: (stat: SkillStat) => void;
  withAgent: boolean;
}

/** The least read come first. */
export function StatList({ stats, chosen, onChoose, withAgent }: StatListProps) {
  const [shown, setShown] = useState(PAGE);
  const sorted = [...stats].sort((a, b) => share(a) - share(b) || b.missions_offered - a.missions_offered);
  const listed = sorted.filter((stat, index) => index < shown || stat === chosen);
  return (
    <>
      <ul className="timon-reads-list">
        {listed.map(stat => (
          <li key={`${stat.agent} ${stat.skill}`} data-unread={isUnread(stat) && stat.in_catalogue}>
            <button
              type="button"
              className="timon-reads-row"
              aria-expanded={stat === chosen}
              onClick={() => onChoose(stat)}
            >
              <span className="timon-reads-name">
                <Icon name={stat === chosen ? 'caretDown' : 'caretRight'} />
                <span>
                  <strong>{stat.skill}</strong>
                  {withAgent && <span className="timon-muted">{stat.agent}</span>}
                </span>
              </span>
              <Figures stat={stat} />
            </button>
            {stat === chosen && <StatDetail stat={stat} />}
          </li>
        ))}
      </ul>
      {listed.length < stats.length && (
        <LinkButton onClick={() => setShown(shown + PAGE)}>
          Show more ({exactCount(stats.length - listed.length)} left)
        </LinkButton>
      )}
    </>
  );
}
