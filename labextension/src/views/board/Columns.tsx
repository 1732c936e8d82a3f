import { type ReactNode, useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from 'react';

import type { Project, TaskCard } from '../../api/generated';
import type { LaneKey } from '../../api/tasks';
import { Icon, IconButton, LinkButton } from '../common/buttons';
import { exactCount } from '../common/format';
import { Menu } from '../common/Popover';
import { useCatalogue, useStore } from '../services';
import { type Lane, locate } from './arrange';
import { Card } from './Card';
import { Handling } from './handling';
import { Windowed } from './Windowed';

interface ColumnsProps {
  lanes: Lane[];
  projects: Project[];
  moving: ReadonlyMap<string, LaneKey>;
  /** The task in the drawer. */
  opened: string | null;
  showsProjects: boolean;
  /** The right that the account lacks for moving a card. */
  lacking: string | undefined;
  onOpen: (id: string) => void;
  onMove: (task: TaskCard, to: LaneKey) => void;
  onStartAll: () => void;
  onSettings: (project: string, stage: string) => void;
}

export function Columns(props: ColumnsProps) {
  const { lanes, projects, moving, opened, lacking } = props;
  const [handling] = useState(() => new Handling());
  const { cursor, carried, folded, said } = useStore(handling);
  const { agents } = useCatalogue();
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
  const cursorIn = cursor && locate(lanes, cursor)?.lane;
  return (
    <div className="timon-board-stage">
      <nav className="timon-board-jumps" aria-label="Columns">
        {lanes.map(({ key, label, own, tasks }) => (
          <button
            key={key}
            type="button"
            data-status={own.length ? 'column' : key}
            onClick={() => handling.revealColumn(key)}
          >
            {label} <span className="timon-muted">{exactCount(tasks.length)}</span>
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
        {lanes.map(lane => {
          const { key, label, tasks, own } = lane;
          const refusal = held && handling.refusal(held.task, key);
          const drop =
            held && held.lane !== lane ? { refusal, effect: handling.effect(held.task, key) } : null;
          const startAll = key === 'backlog' && tasks.length > 0 && (
            <LinkButton disabled={Boolean(lacking)} title={lacking} onClick={props.onStartAll}>
              Start all
            </LinkButton>
          );
          const settings = own.map(({ project, column }) => ({
            label: `${column.name} in ${project}`,
            run: () => props.onSettings(project, column.stage)
          }));
          const gear =
            own.length > 1 ? (
              <Menu label={`Settings of ${label}`} icon="settings" items={settings} />
            ) : (
              own.length > 0 && (
                <IconButton icon="settings" label={`Settings of ${label}`} onClick={settings[0]?.run} />
              )
            );
          return (
            <Column
              key={key}
              {...{ lane, drop }}
              over={carried?.over === key}
              folded={folded.includes(key)}
              onToggle={() => handling.toggle(key)}
              action={startAll || gear}
            >
              <Windowed label={`${label} tasks`} items={tasks} pinned={[cursor, opened]}>
                {(task, leads) => (
                  <Card
                    {...{ task, help, lacking }}
                    project={projectNamed.get(task.project ?? '')}
                    agent={agentNamed.get(task.agent ?? '')}
                    showsProject={props.showsProjects}
                    actions={handling}
                    reachable={cursorIn === lane ? task.id === cursor : leads}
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
  lane: Lane;
  /** What would come of dropping the carried card here. */
  drop: { refusal: string | null; effect: string } | null;
  over: boolean;
  folded: boolean;
  onToggle: () => void;
  action: ReactNode;
  children: ReactNode;
}

function runnerOf({ own }: Lane): string {
  const { runs_agent: runs, agent, automatic } = (own.length === 1 && own[0]?.column) || {};
  return [runs && (agent ? `Runs ${agent}` : 'No agent is set'), automatic && 'Every task']
    .filter(Boolean)
    .join(' · ');
}

function Column({ lane, drop, over, folded, onToggle, action, children }: ColumnProps) {
  const { key, label, empty } = lane;
  const [count, runner] = [lane.tasks.length, runnerOf(lane)];
  return (
    <section
      className="timon-board-column"
      aria-label={label}
      data-column={key}
      data-status={lane.own.length ? 'column' : key}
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
      {!folded && runner && (
        <p className="timon-board-runner timon-hint timon-ellipsis" title={runner}>
          {runner}
        </p>
      )}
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
