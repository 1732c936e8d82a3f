import {
  type CSSProperties,
  type KeyboardEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState
} from 'react';

import type { Mission } from '../../api/generated';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { COLUMNS, Row, ROW_PX } from './Row';
import type { MissionsSession } from './session';

const SPARE_ROWS = 10;
const PRELOAD_ROWS = 80;

/** Draws only the rows in sight. They are all one height, so the scroll position says which those are. */
export function Grid({ session, rows }: { session: MissionsSession; rows: Mission[] }) {
  const { host } = useServices();
  const { backends } = useCatalogue();
  const { selectedId } = useStore(session);
  const { summary, stale } = useStore(session.query);
  const id = useId();
  const grid = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [fitting, setFitting] = useState(0);

  useLayoutEffect(() => {
    const element = grid.current;
    if (!element) return;
    const observer = new ResizeObserver(() => {
      setFitting(Math.ceil(element.clientHeight / ROW_PX));
      setTop(Math.floor(element.scrollTop / ROW_PX));
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  // A reader who has scrolled down keeps their place as missions arrive above. New filters start at the top.
  const before = useRef({ rows, stale });
  useLayoutEffect(() => {
    const [element, was] = [grid.current, before.current];
    before.current = { rows, stale };
    if (!element?.scrollTop) return;
    const place = Math.floor(element.scrollTop / ROW_PX);
    const now = rows.findIndex(row => row.id === was.rows[place]?.id);
    if (was.stale && !stale) element.scrollTop = 0;
    else if (now >= 0 && now !== place) element.scrollTop += (now - place) * ROW_PX;
    setTop(Math.floor(element.scrollTop / ROW_PX));
  }, [rows, stale]);

  useEffect(() => {
    if (top + fitting + PRELOAD_ROWS > rows.length) session.query.loadMore();
  }, [session, rows, top, fitting]);

  const selected = rows.findIndex(row => row.id === selectedId);
  const keyDown = (event: KeyboardEvent<HTMLElement>) => {
    const element = event.currentTarget;
    const current = rows[selected];
    if (event.key === 'Enter' && event.target === element && current)
      attempt(host, () => session.open(current));
    const page = Math.max(1, fitting - 2);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[
      event.key
    ];
    if (step === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(rows.length - 1, selected + step));
    session.select(rows[index]?.id ?? '');
    // The heading covers one row.
    const lowest = (index + 2) * ROW_PX - element.clientHeight;
    element.scrollTop = Math.min(index * ROW_PX, Math.max(element.scrollTop, lowest));
    element.focus();
  };

  const first = Math.max(0, top - SPARE_ROWS);
  const drawn = rows.slice(first, top + fitting + SPARE_ROWS);
  return (
    <div
      ref={grid}
      className="timon-grid"
      style={{ '--timon-row': `${ROW_PX}px` } as CSSProperties}
      role="grid"
      aria-label="Missions"
      aria-busy={stale}
      aria-rowcount={(summary?.missions ?? rows.length) + 1}
      aria-activedescendant={drawn.some(row => row.id === selectedId) ? id + selectedId : undefined}
      tabIndex={0}
      onKeyDown={keyDown}
      onScroll={event => setTop(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
    >
      <div role="row" aria-rowindex={1}>
        {COLUMNS.map(column => (
          <div key={column} role="columnheader" data-column={column}>
            {column}
          </div>
        ))}
        <div role="columnheader" data-column="Actions">
          <span className="timon-unseen">Actions</span>
        </div>
      </div>
      <div role="rowgroup" style={{ height: rows.length * ROW_PX }}>
        {drawn.map((mission, offset) => (
          <Row
            key={mission.id}
            session={session}
            mission={mission}
            backend={backends.find(backend => backend.name === mission.backend)}
            id={id + mission.id}
            index={first + offset}
            selected={mission.id === selectedId}
          />
        ))}
      </div>
    </div>
  );
}
