import type { Box, Point, Size } from '../common/graph/layout';

function sharesColumn(box: Box, other: Box, gap: number): boolean {
  return box.x < other.x + other.width + gap && other.x < box.x + box.width + gap;
}

/** Each in turn goes as high as it can, then as far left. So a box that grows moves none before it. */
export function packed(sizes: Size[], width: number, gap: number): Box[] {
  const boxes: Box[] = [];
  const starts = new Set([0]);
  // Only the boxes that nothing lies wholly under can be in the way.
  let skyline: Box[] = [];
  for (const { width: own, height } of sizes) {
    let best: Box = { x: 0, y: Infinity, width: own, height };
    for (const x of starts) {
      if (x > 0 && x + own > width) continue;
      const inTheWay = skyline.filter(other => sharesColumn({ ...best, x }, other, gap));
      const y = Math.max(0, ...inTheWay.map(other => other.y + other.height + gap));
      if (y < best.y || (y === best.y && x < best.x)) best = { ...best, x, y };
    }
    skyline = [...skyline.filter(other => other.x < best.x || other.x + other.width > best.x + own), best];
    starts.add(best.x + own + gap);
    boxes.push(best);
  }
  return boxes;
}

/** Puts boxes at the places chosen for them. Whatever would then be covered moves down. */
export function withPlaces(boxes: Box[], places: (Point | undefined)[], gap: number): Box[] {
  const moved = boxes.map((box, index) => ({ ...box, ...places[index] }));
  if (!places.some(Boolean)) return moved;
  const byHeight = (chosen: boolean) =>
    moved.filter((_, index) => Boolean(places[index]) === chosen).sort((a, b) => a.y - b.y);
  const settled: Box[] = [];
  for (const box of [...byHeight(true), ...byHeight(false)]) {
    for (const other of settled.filter(each => sharesColumn(box, each, gap)).sort((a, b) => a.y - b.y))
      if (box.y < other.y + other.height + gap && other.y < box.y + box.height + gap)
        box.y = other.y + other.height + gap;
    settled.push(box);
  }
  return moved;
}
