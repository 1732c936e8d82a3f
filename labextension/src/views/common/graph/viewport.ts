import type { Box, Point, Size } from './layout';

/** Where the graph's origin is in its frame, and the scale. */
export type Viewport = Point & { zoom: number };

export const LEAST_ZOOM = 0.1;
export const MOST_ZOOM = 2;
const MARGIN = 24;

/** Shows all of `bounds`, or its top left part if that would take less than `leastZoom`. It never enlarges. */
export function fitted(bounds: Box, frame: Size, leastZoom = LEAST_ZOOM): Viewport {
  const whole = Math.min(
    (frame.width - 2 * MARGIN) / bounds.width,
    (frame.height - 2 * MARGIN) / bounds.height
  );
  const zoom = Math.max(leastZoom, Math.min(1, whole));
  const left = Math.max(MARGIN, (frame.width - bounds.width * zoom) / 2);
  return { x: Math.round(left - bounds.x * zoom), y: Math.round(MARGIN - bounds.y * zoom), zoom };
}

/** About the middle of the frame. */
export function zoomed(view: Viewport, frame: Size, factor: number): Viewport {
  const zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, view.zoom * factor));
  const about = (offset: number, middle: number) => middle - ((middle - offset) * zoom) / view.zoom;
  return { x: about(view.x, frame.width / 2), y: about(view.y, frame.height / 2), zoom };
}

/** Brings `box` into the frame: by the shortest pan if part of it shows, and else to the middle. */
export function revealing(view: Viewport, frame: Size, box: Box): Viewport {
  const along = (offset: number, start: number, length: number, room: number) => {
    const [near, far] = [start * view.zoom, (start + length) * view.zoom];
    const wanted = offset + far < 0 || offset + near > room ? (room - near - far) / 2 : offset;
    return Math.max(MARGIN - near, Math.min(wanted, room - MARGIN - far));
  };
  return {
    x: along(view.x, box.x, box.width, frame.width),
    y: along(view.y, box.y, box.height, frame.height),
    zoom: view.zoom
  };
}
