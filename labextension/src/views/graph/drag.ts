import type { Point } from '../common/graph/layout';

/** A press that travels less is a click. */
const SLACK_PX = 5;
const EDGE_PX = 28;
const SCROLL_PX = 10;

export interface Dragging {
  /** Once a frame. `target` is the `data-drop` under the pointer, or null outside the area. */
  over(point: Point, target: string | null): void;
  /** The pointer rests at an edge of the area. */
  scroll(by: Point): void;
  /** Without a point, it was called off. */
  end(point?: Point, target?: string): void;
}

function targetAt(area: HTMLElement, { x, y }: Point): string | null {
  const under = (area.getRootNode() as Document).elementFromPoint(x, y);
  return area.contains(under) ? (under?.closest<HTMLElement>('[data-drop]')?.dataset.drop ?? '') : null;
}

function towardsEdge(at: number, start: number, end: number): number {
  return SCROLL_PX * (Number(at > end - EDGE_PX) - Number(at < start + EDGE_PX));
}

/** Follows a press in `area`. Escape, or letting go outside the area, calls it off. */
export function followDrag(press: PointerEvent, area: HTMLElement, dragging: Dragging): void {
  const over = new AbortController();
  const listening = { capture: true, signal: over.signal };
  let point = { x: press.clientX, y: press.clientY };
  let frame = 0;
  // Or an item at the very edge could not be picked up without scrolling.
  let mayScroll = false;

  const tick = () => {
    const { left, right, top, bottom } = area.getBoundingClientRect();
    const by = { x: towardsEdge(point.x, left, right), y: towardsEdge(point.y, top, bottom) };
    if (!by.x && !by.y) mayScroll = true;
    else if (mayScroll) dragging.scroll(by);
    dragging.over(point, targetAt(area, point));
    frame = requestAnimationFrame(tick);
  };
  const stop = (target: string | null) => {
    over.abort();
    cancelAnimationFrame(frame);
    if (frame && target === null) dragging.end();
    else if (frame) dragging.end(point, target ?? '');
  };
  const travel = ({ clientX: x, clientY: y }: PointerEvent) => {
    point = { x, y };
    if (frame || Math.hypot(x - press.clientX, y - press.clientY) < SLACK_PX) return;
    // The click that ends the press then presses no button.
    area.setPointerCapture(press.pointerId);
    tick();
  };
  addEventListener('pointermove', travel, listening);
  addEventListener('pointerup', () => stop(targetAt(area, point)), listening);
  addEventListener('pointercancel', () => stop(null), listening);
  addEventListener('keydown', ({ key }) => key === 'Escape' && stop(null), listening);
}
