import { type RefObject, useMemo } from 'react';

import { type Canvas, GraphCanvas, type GraphEdge, type GraphNode } from '../common/graph/GraphCanvas';
import { useGraphLibrary } from '../common/graph/library';
import { Failure, Loading } from '../common/states';
import { curvePath, gutterPath, type Placed, railPath } from './arrange';
import type { Branch } from './hierarchy';
import { colourOf, Item } from './Item';
import { useShared } from './useOrganisation';

const EMPTY = { pole: 'Drop a project here', project: 'No agent yet', agent: '' };

function Frame({ branch }: { branch: Branch }) {
  return (
    <div className="timon-org-frame" data-kind={branch.kind} data-drop={branch.id} style={colourOf(branch)}>
      <Item branch={branch} />
      {!branch.children.length && <p className="timon-hint">{EMPTY[branch.kind]}</p>}
    </div>
  );
}

function nodeOf({ branch, x, y, width, height }: Placed): GraphNode {
  const backdrop = branch.kind !== 'agent';
  const content = backdrop ? <Frame branch={branch} /> : <Item branch={branch} />;
  return { id: branch.id, x, y, width, height, backdrop, content };
}

function edgesOf(layout: Placed[], selected: Branch | undefined): GraphEdge[] {
  const placed = new Map<Branch | null, Placed>(layout.map(each => [each.branch, each]));
  const all = layout.flatMap(report => {
    const { id: to, parent, superior } = report.branch;
    const [over, lead] = [placed.get(parent), placed.get(superior)];
    const edges: GraphEdge[] = [];
    if (over?.branch.kind === 'agent') {
      const look = over === lead ? undefined : 'dashed';
      edges.push({ from: over.branch.id, to, path: railPath(over, report), look });
    }
    if (lead && lead !== over) {
      const look = selected === report.branch || selected === superior ? 'strong' : 'faint';
      const outer = placed.get(parent?.parent ?? parent);
      // Curves from the main orchestrator to every project would cross all that lies between.
      const around = over?.branch.lead === report.branch.name && outer && lead.y + lead.height < outer.y;
      const path =
        around && !lead.branch.parent ? gutterPath(lead, report, over, outer) : curvePath(lead, report);
      edges.push({ from: lead.branch.id, to, path, look });
    }
    return edges;
  });
  // Lines share stretches, and the last is on top.
  return all.sort((a, b) => Number(a.look === 'strong') - Number(b.look === 'strong'));
}

export function GraphView({ layout, canvas }: { layout: Placed[]; canvas: RefObject<Canvas> }) {
  const { value: library, error, reload } = useGraphLibrary();
  const { selected } = useShared();
  const nodes = useMemo(() => layout.map(nodeOf), [layout]);
  const edges = useMemo(() => edgesOf(layout, selected), [layout, selected]);
  if (error) return <Failure title="The graph could not be loaded" message={error} retry={reload} />;
  if (!library) return <Loading />;
  return <GraphCanvas label="Agents graph" {...{ library, nodes, edges, canvas }} />;
}
