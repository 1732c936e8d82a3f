/** The graph libraries are fetched when the first graph is shown. So import only their types, and take the rest from here. */
import type * as Dagre from '@dagrejs/dagre';
import type * as Flow from '@xyflow/react';
import { useCallback } from 'react';

import { useServices } from '../../services';
import { type Loaded, useLoaded } from '../hooks';

export type GraphLibrary = Pick<typeof Dagre, 'Graph' | 'layout'> &
  Pick<typeof Flow, 'BaseEdge' | 'Handle' | 'Position' | 'ReactFlow' | 'getSmoothStepPath'>;

export function useGraphLibrary(): Loaded<GraphLibrary> {
  const { host } = useServices();
  return useLoaded(useCallback(() => host.graphLibrary(), [host]));
}
