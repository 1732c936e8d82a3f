import { memo } from 'react';

import { isRunning } from '../../api/catalogue';
import type { Backend, Mission } from '../../api/generated';
import { TaskLink } from '../board/TaskLink';
import { briefState, describeState, StateMark } from '../chat/status';
import { AgentName } from '../common/Avatar';
import { IconButton } from '../common/buttons';
import { compactCount, dollars, exactCount, totalTokens, UNKNOWN } from '../common/format';
import { NoModelBadge, titleBesideBadge } from '../common/Header';
import { OwnerBadge } from '../common/OwnerBadge';
import { attempt, useServices } from '../services';
import type { MissionsSession } from './session';

export const ROW_PX = 28;
export const COLUMNS = [
  'Mission',
  'Agent',
  'State',
  'Project',
  'Backend',
  'Origin',
  'Started',
  'Tokens',
  'Cost'
] as const;

const TIME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23'
});
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'medium' });

interface RowProps {
  session: MissionsSession;
  mission: Mission;
  backend: Backend | undefined;
  id: string;
  index: number;
  selected: boolean;
}

export const Row = memo(function Row({ session, mission, backend, id, index, selected }: RowProps) {
  const { host } = useServices();
  const started = new Date(mission.started_at);
  const tokens = totalTokens(mission);
  const cells: [column: (typeof COLUMNS)[number], text: string, hover?: string | null][] = [
    ['Agent', mission.agent],
    ['State', briefState(mission), mission.detail ?? describeState(mission)],
    ['Project', mission.project ?? ''],
    ['Backend', backend ? titleBesideBadge(backend) : mission.backend, mission.model],
    ['Origin', mission.origin, `Started by ${mission.started_by}`],
    [
      'Started',
      (started.getFullYear() === new Date().getFullYear() ? TIME : DAY).format(started),
      FULL.format(started)
    ],
    [
      'Tokens',
      tokens === null ? UNKNOWN : compactCount(tokens),
      `Input: ${exactCount(mission.input_tokens)}\nOutput: ${exactCount(mission.output_tokens)}`
    ],
    ['Cost', dollars(mission.cost_usd)]
  ];
  // Tab reaches the buttons of the selected row only.
  const action = (name: 'open' | 'stop' | 'export') => ({
    tabIndex: selected ? 0 : -1,
    onClick: () => attempt(host, () => session[name](mission))
  });
  return (
    <div
      id={id}
      role="row"
      style={{ top: index * ROW_PX }}
      aria-rowindex={index + 2}
      aria-selected={selected}
      onClick={() => session.select(mission.id)}
      onDoubleClick={({ target }) => {
        if (!(target as Element).closest('button')) action('open').onClick();
      }}
    >
      <div role="gridcell" data-column="Mission" title={mission.title}>
        <StateMark mission={mission} />
        <span className="timon-ellipsis">{mission.title}</span>
        <NoModelBadge backend={backend} />
        <OwnerBadge owner={mission.owner} />
        <TaskLink mission={mission} tabIndex={selected ? 0 : -1} />
      </div>
      {cells.map(([column, text, hover]) => (
        <div
          key={column}
          role="gridcell"
          className="timon-ellipsis"
          data-column={column}
          data-unknown={text === UNKNOWN}
          title={hover ?? text}
        >
          {column === 'Agent' ? <AgentName name={text} tabIndex={selected ? 0 : -1} /> : text}
        </div>
      ))}
      <div role="gridcell" data-column="Actions">
        {isRunning(mission) && (
          <IconButton
            icon="stop"
            label="Stop"
            needs="missions:run"
            owner={mission.owner}
            {...action('stop')}
          />
        )}
        <IconButton icon="launch" label="Open the chat" {...action('open')} />
        <IconButton icon="download" label="Export as Markdown" {...action('export')} />
      </div>
    </div>
  );
});
