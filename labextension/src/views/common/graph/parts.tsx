/** The one kind of node and of edge that the library draws for us. */
import type { Edge, EdgeProps, Node, NodeProps } from '@xyflow/react';
import { createContext, type ReactNode, useContext } from 'react';

import type { Box, Direction } from './layout';
import type { GraphLibrary } from './library';

export interface GraphNode extends Box {
  id: string;
  /** It fills the box. What can be pressed or dragged in it has the class `nopan`. */
  content: ReactNode;
  /** Lies behind the edges, as a frame around other nodes does. */
  backdrop?: boolean;
}

export interface GraphEdge {
  from: string;
  to: string;
  label?: string;
  arrow?: boolean;
  look?: 'dashed' | 'faint' | 'strong';
  /** An SVG path, in place of the usual steps from side to side. */
  path?: string;
}

export type FlowNode = Node<{ content: ReactNode }>;
export type FlowEdge = Edge<{ path?: string }>;

export const Drawing = createContext<{ library: GraphLibrary; direction: Direction } | null>(null);

function sides({ Position }: GraphLibrary, direction: Direction) {
  return direction === 'down'
    ? { target: Position.Top, source: Position.Bottom }
    : { target: Position.Left, source: Position.Right };
}

function NodePart({ data }: NodeProps<FlowNode>) {
  const drawing = useContext(Drawing);
  if (!drawing) return null;
  const { Handle } = drawing.library;
  const { target, source } = sides(drawing.library, drawing.direction);
  return (
    <>
      <Handle type="target" position={target} isConnectable={false} />
      {data.content}
      <Handle type="source" position={source} isConnectable={false} />
    </>
  );
}

function EdgePart(props: EdgeProps<FlowEdge>) {
  const drawing = useContext(Drawing);
  if (!drawing) return null;
  const { BaseEdge, getSmoothStepPath } = drawing.library;
  const { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition, data, label, markerEnd } =
    props;
  const ends = { sourceX, sourceY, sourcePosition, targetX, targetY, targetPosition };
  const [steps, labelX, labelY] = getSmoothStepPath(ends);
  return (
    <BaseEdge path={data?.path ?? steps} interactionWidth={0} {...{ label, labelX, labelY, markerEnd }} />
  );
}

export const NODE_TYPES = { default: NodePart };
export const EDGE_TYPES = { default: EdgePart };

/** With its size and its ends stated, so that nothing waits to be measured. */
export function flowNode(node: GraphNode, library: GraphLibrary, direction: Direction): FlowNode {
  const { id, x, y, width, height, content, backdrop } = node;
  const { target, source } = sides(library, direction);
  const [entry, exit] =
    direction === 'down'
      ? [
          { x: width / 2, y: 0 },
          { x: width / 2, y: height }
        ]
      : [
          { x: 0, y: height / 2 },
          { x: width, y: height / 2 }
        ];
  return {
    id,
    position: { x, y },
    width,
    height,
    measured: { width, height },
    handles: [
      { type: 'target', position: target, ...entry },
      { type: 'source', position: source, ...exit }
    ],
    zIndex: backdrop ? -1 : 1,
    style: { pointerEvents: 'all' },
    data: { content }
  };
}

export function flowEdge({ from, to, label, arrow, look, path }: GraphEdge): FlowEdge {
  return {
    id: JSON.stringify([from, to, label]),
    source: from,
    target: to,
    label,
    className: look && `timon-edge-${look}`,
    markerEnd: arrow ? { type: 'arrowclosed' } : undefined,
    domAttributes: { 'aria-hidden': true },
    data: { path }
  };
}
