import {
  type FocusEvent,
  type RefObject,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState
} from 'react';

import { Button } from '../buttons';
import { boundsOf, type Direction, type Point, type Size } from './layout';
import type { GraphLibrary } from './library';
import { Drawing, EDGE_TYPES, flowEdge, flowNode, type GraphEdge, type GraphNode, NODE_TYPES } from './parts';
import { fitted, LEAST_ZOOM, MOST_ZOOM, revealing, type Viewport, zoomed } from './viewport';

export type { GraphEdge, GraphNode };

/** Below this, names cannot be read: a larger graph opens on its top left part. */
const READABLE_ZOOM = 0.7;
/** Below this, a node may drop its details and enlarge its name. */
const FAR_ZOOM = 0.6;
const ZOOM_STEP = 1.25;

export interface Canvas {
  /** Where a point of the window is in the graph. */
  pointAt(point: Point): Point;
  pan(by: Point): void;
  reveal(id: string): void;
}

interface CanvasProps {
  library: GraphLibrary;
  label: string;
  nodes: GraphNode[];
  edges: GraphEdge[];
  direction?: Direction;
  canvas?: RefObject<Canvas>;
}

/** A graph that pans and zooms, and fills its parent. It is kept fitted until the user moves or presses it. */
export function GraphCanvas({ library, label, nodes, edges, direction = 'down', canvas }: CanvasProps) {
  const element = useRef<HTMLDivElement>(null);
  const [frame, setFrame] = useState<Size | null>(null);
  const [chosen, choose] = useState<Viewport | null>(null);
  const drawing = useMemo(() => ({ library, direction }), [library, direction]);
  const flowNodes = useMemo(
    () => nodes.map(node => flowNode(node, library, direction)),
    [nodes, library, direction]
  );
  const flowEdges = useMemo(() => edges.map(flowEdge), [edges]);
  const opening = useMemo(() => frame && fitted(boundsOf(nodes), frame, READABLE_ZOOM), [nodes, frame]);
  const view = chosen ?? opening;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      // A hidden tab has no size.
      if (entry?.contentRect.width)
        setFrame({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  const move = (next: (view: Viewport, frame: Size) => Viewport) =>
    choose(last => (frame && opening ? next(last ?? opening, frame) : last));
  const reveal = (id: string | undefined) => {
    const node = nodes.find(each => each.id === id);
    if (node) move((view, frame) => revealing(view, frame, node));
  };
  useImperativeHandle(canvas, () => ({
    pointAt({ x, y }) {
      const { left = 0, top = 0 } = element.current?.getBoundingClientRect() ?? {};
      return view ? { x: (x - left - view.x) / view.zoom, y: (y - top - view.y) / view.zoom } : { x, y };
    },
    pan: by => move(view => ({ ...view, x: view.x + by.x, y: view.y + by.y })),
    reveal
  }));
  const followKeyboard = ({ target }: FocusEvent<HTMLElement>) => {
    if (target.matches(':focus-visible')) reveal(target.closest<HTMLElement>('[data-id]')?.dataset.id);
  };

  return (
    <div
      ref={element}
      className="timon-canvas"
      data-far={view ? view.zoom < FAR_ZOOM : undefined}
      onFocus={followKeyboard}
      onPointerDownCapture={() => choose(view)}
    >
      {view && (
        <Drawing.Provider value={drawing}>
          <library.ReactFlow
            aria-label={label}
            nodes={flowNodes}
            edges={flowEdges}
            nodeTypes={NODE_TYPES}
            edgeTypes={EDGE_TYPES}
            viewport={view}
            onViewportChange={next => JSON.stringify(next) !== JSON.stringify(view) && choose(next)}
            minZoom={LEAST_ZOOM}
            maxZoom={MOST_ZOOM}
            // In a notebook the wheel is the notebook's, unless Ctrl is held.
            panOnScroll={!element.current?.closest('.timon-widget')}
            preventScrolling={!element.current?.closest('.timon-widget')}
            zoomOnScroll={false}
            zoomOnDoubleClick={false}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
            disableKeyboardA11y
            // The library would listen for these on the whole page.
            deleteKeyCode={null}
            selectionKeyCode={null}
            multiSelectionKeyCode={null}
            panActivationKeyCode={null}
            zoomActivationKeyCode={null}
            defaultMarkerColor={null}
            zIndexMode="manual"
            attributionPosition="bottom-left"
          />
        </Drawing.Provider>
      )}
      <div className="timon-canvas-controls" role="group" aria-label="Zoom">
        <Button
          aria-label="Zoom out"
          onClick={() => move((view, frame) => zoomed(view, frame, 1 / ZOOM_STEP))}
        >
          −
        </Button>
        <Button aria-label="Zoom in" onClick={() => move((view, frame) => zoomed(view, frame, ZOOM_STEP))}>
          +
        </Button>
        <Button onClick={() => move((_, frame) => fitted(boundsOf(nodes), frame))}>Fit</Button>
      </div>
    </div>
  );
}
