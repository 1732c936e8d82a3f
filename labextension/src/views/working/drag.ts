/** A press that travels less is a click. */
const SLACK_PX = 6;
/** How far from the list a tab is pulled before it comes loose. */
const LOOSE_PX = 24;

export interface Carrier {
  /** The key of the tab that it would land in front of: empty for the end, and null once it is over. */
  over(before: string | null): void;
  drop(before: string): void;
  /** Takes over the drag. Absent where a chat cannot be docked. */
  pullOut?: (at: PointerEvent) => void;
}

function isNear(list: HTMLElement, { clientX: x, clientY: y }: PointerEvent): boolean {
  const { left, right, top, bottom } = list.getBoundingClientRect();
  return Math.max(left - x, x - right, top - y, y - bottom) < LOOSE_PX;
}

function keyAfter(list: HTMLElement, { clientX, clientY }: PointerEvent): string {
  const upright = list.dataset.look === 'rows';
  const next = [...list.querySelectorAll<HTMLElement>(':scope > [data-key]')].find(tab => {
    const { x, y, width, height } = tab.getBoundingClientRect();
    return upright ? clientY < y + height / 2 : clientX < x + width / 2;
  });
  return next?.dataset.key ?? '';
}

/** Follows a press on a tab until it ends, or leaves the list. */
export function followPress(press: PointerEvent, list: HTMLElement, carrier: Carrier): void {
  const ended = new AbortController();
  let dragging = false;
  const on = <Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type]) => void
  ) => window.addEventListener(type, listener, { capture: true, signal: ended.signal });
  const end = () => {
    ended.abort();
    carrier.over(null);
  };

  on('pointermove', event => {
    if (!dragging && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < SLACK_PX)
      return;
    // The click that ends the press then goes to the list, and opens no chat.
    if (!dragging) list.setPointerCapture(press.pointerId);
    dragging = true;
    const near = isNear(list, event);
    carrier.over(near ? keyAfter(list, event) : null);
    if (near || !carrier.pullOut) return;
    end();
    list.releasePointerCapture(press.pointerId);
    carrier.pullOut(event);
  });
  on('pointerup', event => {
    end();
    if (dragging && isNear(list, event)) carrier.drop(keyAfter(list, event));
  });
  on('pointercancel', end);
  on('keydown', event => event.key === 'Escape' && end());
}
