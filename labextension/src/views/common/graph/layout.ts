import type { GraphLibrary } from './library';

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are its top left corner. */
export type Box = Point & Size;
export type Direction = 'down' | 'right';

export function boundsOf(boxes: Box[]): Box {
  if (!boxes.length) return { x: 0, y: 0, width: 0, height: 0 };
  const [x, y] = [Math.min(...boxes.map(box => box.x)), Math.min(...boxes.map(box => box.y))];
  const right = Math.max(...boxes.map(box => box.x + box.width));
  const bottom = Math.max(...boxes.map(box => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}

/** Gives the nodes places, in layers that follow the edges. An edge to a node that is not there is left out. */
export function layOut<Node extends Size & { id: string }>(
  { Graph, layout }: GraphLibrary,
  nodes: Node[],
  edges: { from: string; to: string }[],
  direction: Direction = 'down'
): (Node & Point)[] {
  // Numbers, since dagre keeps nodes in plain objects, where an ID such as `constructor` is taken.
  const keys = new Map(nodes.map(({ id }, index) => [id, String(index)]));
  const boxes = nodes.map(({ width, height }) => ({ width, height, x: 0, y: 0 }));
  const graph = new Graph();
  graph.setGraph({ rankdir: direction === 'down' ? 'TB' : 'LR', nodesep: 28, ranksep: 52 });
  boxes.forEach((box, index) => graph.setNode(String(index), box));
  for (const edge of edges) {
    const [from, to] = [keys.get(edge.from), keys.get(edge.to)];
    if (from && to) graph.setEdge(from, to, {});
  }
  if (nodes.length) layout(graph);
  return nodes.map((node, index) => ({
    ...node,
    x: (boxes[index]?.x ?? 0) - node.width / 2,
    y: (boxes[index]?.y ?? 0) - node.height / 2
  }));
}
