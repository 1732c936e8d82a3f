import { type ReactNode, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from 'react';

import type { TaskCard } from '../../api/generated';
import type { TaskStatus } from '../../api/tasks';
import { Icon, IconButton, LinkButton } from '../common/buttons';
import { exactCount } from '../common/format';
import { useCatalogue, useStore } from '../services';
import { type Lanes, locate } from './arrange';
import { Card } from './Card';
import { Handling } from './handling';
import { COLUMNS, effectOf, STATUSES } from './statuses';
import { Windowed } from './Windowed';

interface ColumnsProps {
  lanes: Lanes;
  moving: ReadonlyMap<string, TaskStatus>;
  /** The task in the drawer. */
  opened: string | null;
  showsProjects: boolean;
  /** The right that the account lacks for moving a card. */
  lacking: string | undefined;
  onOpen: (id: string) => void;
  onMove: (task: TaskCard, to: TaskStatus) => void;
  onStartAll: () => void;
}

export function Columns(props: ColumnsProps) {
  const { lanes, moving, opened, lacking } = props;
  const [handling] = useState(() => new Handling());
  const { cursor, carried, folded, said } = useStore(handling);
  const { agents, projects } = useCatalogue();
  const agentNamed = useMemo(() => new Map(agents.map(each => [each.name, each])), [agents]);
  const projectNamed = useMemo(() => new Map(projects.map(each => [each.name, each])), [projects]);
  const help = useId();
  useLayoutEffect(() => {
    handling.around = props;
  });

  const wasOpen = useRef(opened);
  useEffect(() => {
    const closed = wasOpen.current;
    wasOpen.current = opened;
    if (opened) handling.reveal(opened);
    // The keyboard was in the drawer, which has gone.
    else if (closed && document.activeElement === document.body) handling.focus(closed);
  }, [handling, opened]);

  const held = carried && locate(lanes, carried.id);
  const cursorIn = cursor && locate(lanes, cursor)?.status;
  return (
    <div className="timon-board-stage">
      <nav className="timon-board-jumps" aria-label="Columns">
        {STATUSES.map(status => (
          <button
            key={status}
            type="button"
            data-status={status}
            onClick={() => handling.revealColumn(status)}
          >
            {COLUMNS[status].label} <span className="timon-muted">{exactCount(lanes[status].length)}</span>
          </button>
        ))}
      </nav>
      <div
        ref={element => void (handling.columns = element)}
        className="timon-board-columns"
        tabIndex={-1}
        data-carrying={held !== null}
        onFocus={handling.onFocus}
        onBlur={handling.onBlur}
        onPointerDown={handling.onPointerDown}
        onKeyDown={handling.onKeyDown}
      >
        {STATUSES.map(status => {
          const refusal = held && handling.refusal(held.task, status);
          const drop =
            held && held.status !== status ? { refusal, effect: effectOf(held.task, status) } : null;
          const startAll = status === 'backlog' && lanes.backlog.length > 0 && (
            <LinkButton disabled={Boolean(lacking)} title={lacking} onClick={props.onStartAll}>
              Start all
            </LinkButton>
          );
          return (
            <Column
              key={status}
              {...{ status, drop }}
              count={lanes[status].length}
              over={carried?.over === status}
              folded={folded.includes(status)}
              onToggle={() => handling.toggle(status)}
              action={startAll}
            >
              <Windowed
                label={`${COLUMNS[status].label} tasks`}
                items={lanes[status]}
                pinned={[cursor, opened]}
              >
                {(task, leads) => (
                  <Card
                    {...{ task, help, lacking }}
                    project={projectNamed.get(task.project ?? '')}
                    agent={agentNamed.get(task.agent ?? '')}
                    showsProject={props.showsProjects}
                    actions={handling}
                    reachable={cursorIn === status ? task.id === cursor : leads}
                    opened={task.id === opened}
                    state={moving.has(task.id) ? 'moving' : task.id === carried?.id ? 'carried' : undefined}
                  />
                )}
              </Windowed>
            </Column>
          );
        })}
      </div>
      <div className="timon-board-say" data-shown={Boolean(said) || (held !== null && carried?.byKeys)}>
        <span role="status">{held ? handling.prospect(held.task, carried.over) : said}</span>
        {held && <span className="timon-muted">← → choose a column, Space drops, Esc puts it back</span>}
        {said && <IconButton icon="close" label="Dismiss" onClick={() => handling.update({ said: '' })} />}
      </div>
      <p id={help} hidden>
        Enter opens it. Space picks it up, the left and right arrows choose a column, and Space drops it.
      </p>
    </div>
  );
}

interface ColumnProps {
  status: TaskStatus;
  count: number;
  /** What would come of dropping the carried card here. */
  drop: { refusal: string | null; effect: string } | null;
  over: boolean;
  folded: boolean;
  onToggle: () => void;
  action: ReactNode;
  children: ReactNode;
}

function Column({ status, count, drop, over, folded, onToggle, action, children }: ColumnProps) {
  const { label, empty } = COLUMNS[status];
  return (
    <section
      className="timon-board-column"
      aria-label={label}
      data-column={status}
      data-status={status}
      data-folded={folded}
      data-drop={drop ? (drop.refusal ? 'refused' : 'allowed') : undefined}
      data-over={over}
    >
      <header>
        <h3>
          <button type="button" aria-expanded={!folded} title={folded ? 'Unfold' : 'Fold'} onClick={onToggle}>
            {label} <span className="timon-board-count">{exactCount(count)}</span>
          </button>
        </h3>
        {!folded && action}
      </header>
      {!folded && (count ? children : <p className="timon-board-empty">{empty}</p>)}
      {drop && !folded && (
        <div className="timon-board-drop" aria-hidden>
          <p>
            <Icon name={drop.refusal ? 'lock' : 'down'} />
            {drop.refusal ?? drop.effect}
          </p>
        </div>
      )}
    </section>
  );
}
