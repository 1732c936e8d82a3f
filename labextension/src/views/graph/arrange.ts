/** Where everything goes. Reports stand in columns under their lead: in one row, a hundred could not be read. */
import { type Box, boundsOf, type Point, type Size } from '../common/graph/layout';
import { type Branch, type Folds, isOpen } from './hierarchy';
import { packed, withPlaces } from './packing';
import { placeKey, type Places } from './stored';

const CARD = { width: 208, height: 42 };
const ROW_GAP = 8;
const INDENT = 28;
/** How far the line that reports hang from is to their left. */
const RAIL = 14;
const GAP = 16;
const PADDING = 12;
const HEADING = 34;
const LEAST_WIDTH = 1050;
const SCREEN_ASPECT = 1.6;

export interface Placed extends Box {
  branch: Branch;
  /** Where the lines to its reports leave it, from its left side. */
  stem?: number;
  /** Where a group is, in the terms of `Places`. */
  place?: Point;
}

interface Block extends Size {
  branch: Branch;
  /** The first is the branch's own. */
  parts: Placed[];
}

function shifted({ parts }: Block, by: Point): Placed[] {
  return parts.map(part => ({ ...part, x: part.x + by.x, y: part.y + by.y }));
}

function around(branch: Branch, parts: Placed[]): Block {
  const { x, width, height } = boundsOf(parts);
  return { branch, parts, width: x + width, height };
}

function family(lead: Branch, reports: Block[], narrow: boolean): Block {
  const total = reports.reduce((sum, each) => sum + each.height + ROW_GAP, 0);
  const columnHeight = narrow ? total : total / Math.max(1, Math.round(Math.sqrt(total / 140)));
  const columns: Block[][] = [];
  let filled = Infinity;
  for (const report of reports) {
    if (filled + report.height / 2 > columnHeight) [columns[columns.length], filled] = [[], 0];
    columns.at(-1)?.push(report);
    filled += report.height + ROW_GAP;
  }
  const wide = columns.length > 1;
  const parts: Placed[] = [];
  let right = 0;
  for (const column of columns) {
    let y = CARD.height + ROW_GAP * (wide ? 3 : 1);
    for (const report of column) {
      parts.push(...shifted(report, { x: right + INDENT, y }));
      y += report.height + ROW_GAP;
    }
    right += INDENT + Math.max(...column.map(each => each.width));
  }
  const [x, stem] = wide ? [(right - CARD.width) / 2, CARD.width / 2] : [0, INDENT - RAIL];
  return around(lead, [{ branch: lead, x, y: 0, ...CARD, stem }, ...parts]);
}

function fittingWidth(blocks: Block[], aspect: number): number {
  const area = blocks.reduce((sum, each) => sum + (each.width + GAP) * (each.height + GAP), 0);
  return Math.sqrt(area * aspect);
}

function placed(blocks: Block[], boxes: Box[], places: Places, origin: Point): Placed[] {
  const chosen = blocks.map(({ branch }) => places[placeKey(branch)]);
  return withPlaces(boxes, chosen, GAP).flatMap(({ x, y }, index) => {
    const parts = blocks[index] ? shifted(blocks[index], { x: origin.x + x, y: origin.y + y }) : [];
    return parts.map((part, at) => (at ? part : { ...part, place: { x, y } }));
  });
}

function frame(branch: Branch, inside: Block[], places: Places, narrow: boolean): Block {
  const boxes = packed(inside, narrow ? 0 : fittingWidth(inside, branch.kind === 'pole' ? 5 : 2), GAP);
  const parts = placed(inside, boxes, places, { x: PADDING, y: HEADING });
  const { x, y, width, height } = boundsOf(parts);
  const size = {
    width: Math.max(x + width, PADDING + CARD.width) + PADDING,
    // An empty one keeps room to drop something on.
    height: parts.length ? y + height + PADDING : HEADING + (branch.children.length ? 0 : CARD.height)
  };
  return { branch, ...size, parts: [{ branch, x: 0, y: 0, ...size }, ...parts] };
}

/** Of a few widths, the one that leaves most to see on a screen. */
function screenShaped(blocks: Block[]): Box[] {
  const extent = (boxes: Box[]) => Math.max(boundsOf(boxes).width, boundsOf(boxes).height * SCREEN_ASPECT);
  const widths = new Set([1.6, 2.2, 3].map(aspect => Math.max(LEAST_WIDTH, fittingWidth(blocks, aspect))));
  const tries = [...widths].map(width => packed(blocks, width, GAP));
  return tries.reduce((best, each) => (extent(each) < extent(best) ? each : best));
}

/** A `narrow` one is a single column. */
export function arrange(all: Branch[], folds: Folds, places: Places, narrow: boolean): Placed[] {
  const block = (branch: Branch): Block => {
    const inside = isOpen(branch, folds) ? branch.children.map(block) : [];
    return branch.kind === 'agent' ? family(branch, inside, narrow) : frame(branch, inside, places, narrow);
  };
  const [main, ...rest] = all.filter(branch => !branch.parent).map(block);
  if (!main) return [];
  const boxes = narrow ? packed(rest, 0, GAP) : screenShaped(rest);
  const top = { x: Math.max(0, (boundsOf(boxes).width - main.width) / 2), y: 0 };
  const below = boxes.map(box => ({ ...box, y: box.y + main.height + 2 * GAP }));
  const first = { ...top, width: main.width, height: main.height };
  return placed([main, ...rest], [first, ...below], places, { x: 0, y: 0 });
}

/** From a lead to one that is drawn under it. */
export function railPath(lead: Placed, report: Placed): string {
  const start = `M${lead.x + (lead.stem ?? 0)} ${lead.y + lead.height}`;
  return `${start} v${ROW_GAP * 1.5} H${report.x - RAIL} V${report.y + report.height / 2} h${RAIL}`;
}

/** From a lead to a report that is elsewhere. It is curved, so as not to be taken for a rail. */
export function curvePath(lead: Box, report: Box): string {
  const [x, y, toX, toY] = [
    lead.x + lead.width / 2,
    lead.y + lead.height,
    report.x + report.width * 0.8,
    report.y
  ];
  const bend = Math.max(40, Math.abs(toY - y) / 2);
  return `M${x} ${y} C${x} ${y + bend} ${toX} ${toY - bend} ${toX} ${toY}`;
}

/** From a lead to the top of a project that is further down, around the frames. `outer` is its pole, or itself. */
export function gutterPath(lead: Box, report: Box, project: Box, outer: Box): string {
  const [gutter, lane] = [outer.x - GAP / 2, project.y - (outer === project ? GAP / 2 : 4)];
  const start = `M${lead.x + lead.width / 2} ${lead.y + lead.height} v${GAP / 2 + 4}`;
  return `${start} H${gutter} V${lane} H${report.x + report.width * 0.8} V${report.y}`;
}
