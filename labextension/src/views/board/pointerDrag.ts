import type { LaneKey } from '../../api/tasks';

/** A press that travels less is a click. */
const SLACK_PX = 5;
const EDGE_PX = 48;
const SCROLL_PX = 14;

interface Carrier {
  over(lane: LaneKey | null): void;
  /** Null if it was let go outside the columns, or called off. */
  drop(lane: LaneKey | null): void;
}

function columnAt(columns: HTMLElement, x: number, y: number): LaneKey | null {
  const covers = (element: HTMLElement) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return x >= left && x <= right && y >= top && y <= bottom;
  };
  const column = covers(columns) && [...columns.querySelectorAll<HTMLElement>('[data-column]')].find(covers);
  return column ? (column.dataset.column as LaneKey) : null;
}

/** A copy follows the pointer, so the card itself may scroll away or change column meanwhile. */
function ghostOf(card: HTMLElement): HTMLElement {
  const ghost = card.cloneNode(true) as HTMLElement;
  ghost.classList.add('timon-board-ghost');
  ghost.style.width = `${card.offsetWidth}px`;
  ghost.inert = true;
  ghost.ariaHidden = 'true';
  delete ghost.dataset.task;
  return ghost;
}

/** Follows a press on a card until it ends. */
export function followPress(press: PointerEvent, card: HTMLElement, columns: HTMLElement, carrier: Carrier) {
  const [start, ended, layer] = [card.getBoundingClientRect(), new AbortController(), columns.parentElement];
  let { clientX: x, clientY: y } = press;
  let ghost: HTMLElement | undefined;
  let frame = 0;

  const draw = () => {
    if (!ghost || !layer) return;
    const { left, right, top } = layer.getBoundingClientRect();
    columns.scrollLeft += SCROLL_PX * (Number(x > right - EDGE_PX) - Number(x < left + EDGE_PX));
    ghost.style.translate = `${start.left - left + x - press.clientX}px ${start.top - top + y - press.clientY}px`;
    carrier.over(columnAt(columns, x, y));
    frame = requestAnimationFrame(draw);
  };
  const finish = (lane: LaneKey | null) => {
    cancelAnimationFrame(frame);
    if (ghost?.isConnected) carrier.drop(lane);
    ghost?.remove();
  };
  const on = <Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type]) => void
  ) => window.addEventListener(type, listener, { capture: true, signal: ended.signal });

  on('pointermove', event => {
    ({ clientX: x, clientY: y } = event);
    if (ghost || Math.hypot(x - press.clientX, y - press.clientY) < SLACK_PX) return;
    ghost = layer?.appendChild(ghostOf(card));
    // The click that ends the press then goes to the columns, and opens no card.
    columns.setPointerCapture(press.pointerId);
    draw();
  });
  on('pointerup', event => {
    ended.abort();
    finish(columnAt(columns, event.clientX, event.clientY));
  });
  on('pointercancel', () => {
    ended.abort();
    finish(null);
  });
  on('keydown', event => event.key === 'Escape' && finish(null));
}
