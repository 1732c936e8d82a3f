/** The entry of graph.js. The build wraps it in a function that takes `require`, by which it shares the widget's React. */
export { Graph, layout } from '@dagrejs/dagre';
export { BaseEdge, getSmoothStepPath, Handle, Position, ReactFlow } from '@xyflow/react';
