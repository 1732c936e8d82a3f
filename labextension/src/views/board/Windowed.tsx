import { type ReactNode, useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';

/** For a row that has never been drawn. */
const GUESS_PX = 72;
/** Drawn beyond each edge, so that scrolling shows no gap. */
const MARGIN_PX = 240;
/** Scrolling by less draws nothing anew. */
const NOTCH_PX = 60;

interface WindowedProps<Item> {
  label: string;
  items: Item[];
  /** IDs that are drawn even out of sight, so that they can keep or get the keyboard. */
  pinned: (string | null)[];
  /** `leads` is true of the first one in sight. */
  children: (item: Item, leads: boolean) => ReactNode;
}

/** The index of the row that covers `y`. */
function rowAt(tops: number[], y: number): number {
  return Math.max(
    0,
    Math.min(
      tops.findLastIndex(top => top <= y),
      tops.length - 2
    )
  );
}

/** A scrolling list that draws only the rows in sight. They can have any height. */
export function Windowed<Item extends { id: string }>({
  label,
  items,
  pinned,
  children
}: WindowedProps<Item>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [heights, setHeights] = useState<ReadonlyMap<string, number>>(new Map());
  const [scrolled, setScrolled] = useState(0);
  const [room, setRoom] = useState(window.innerHeight);
  const [observer] = useState(
    () =>
      new ResizeObserver(entries => {
        const sizes = entries.flatMap(({ target, borderBoxSize: [box] }) => {
          const { row } = (target as HTMLElement).dataset;
          // In a hidden tab everything measures zero.
          if (!box?.blockSize) return [];
          if (row === undefined) setRoom(box.blockSize);
          return row === undefined ? [] : [[row, box.blockSize] as const];
        });
        setHeights(known => {
          const changed = sizes.filter(([id, height]) => known.get(id) !== height);
          return changed.length ? new Map([...known, ...changed]) : known;
        });
      })
  );
  useEffect(() => {
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [observer]);

  const tops = useMemo(() => {
    let top = 0;
    return [0, ...items.map(({ id }) => (top += heights.get(id) ?? GUESS_PX))];
  }, [items, heights]);

  // What is in sight stays still when rows above it come, go or turn out taller.
  const before = useRef({ items, tops });
  useLayoutEffect(() => {
    const [element, old] = [scroller.current, before.current];
    before.current = { items, tops };
    if (!element || scrolled === 0) return;
    const was = rowAt(old.tops, element.scrollTop);
    const now = items.findIndex(({ id }) => id === old.items[was]?.id);
    const shift = now < 0 ? 0 : (tops[now] ?? 0) - (old.tops[was] ?? 0);
    if (shift) element.scrollTop += shift;
    setScrolled(notched(element));
  }, [items, tops, scrolled]);

  const [first, last] = [rowAt(tops, scrolled - MARGIN_PX), rowAt(tops, scrolled + room + MARGIN_PX)];
  const leading = scrolled === 0 ? 0 : rowAt(tops, scrolled + NOTCH_PX);
  return (
    <div
      ref={scroller}
      className="timon-windowed"
      tabIndex={-1}
      onScroll={event => setScrolled(notched(event.currentTarget))}
    >
      <ul aria-label={label} style={{ height: tops.at(-1) }}>
        {items.flatMap((item, index) =>
          (index >= first && index <= last) || pinned.includes(item.id) ? (
            <Row key={item.id} id={item.id} {...{ observer, index }} top={tops[index]} count={items.length}>
              {children(item, index === leading)}
            </Row>
          ) : (
            []
          )
        )}
      </ul>
    </div>
  );
}

function notched({ scrollTop }: HTMLElement): number {
  return Math.floor(scrollTop / NOTCH_PX) * NOTCH_PX;
}

interface RowProps {
  id: string;
  observer: ResizeObserver;
  index: number;
  count: number;
  top: number | undefined;
  children: ReactNode;
}

function Row({ id, observer, index, count, top, children }: RowProps) {
  const measured = useRef<HTMLElement | null>(null);
  const measure = useCallback(
    (element: HTMLElement | null) => {
      if (measured.current) observer.unobserve(measured.current);
      if (element) observer.observe(element);
      measured.current = element;
    },
    [observer]
  );
  return (
    <li ref={measure} data-row={id} aria-posinset={index + 1} aria-setsize={count} style={{ top }}>
      {children}
    </li>
  );
}
