import { useMemo } from 'react';

import { GraphCanvas } from '../common/graph/GraphCanvas';
import { layOut } from '../common/graph/layout';
import { useGraphLibrary } from '../common/graph/library';
import { Failure, Loading } from '../common/states';
import { RunStatus } from './RunHistory';

const BOX = { width: 184, height: 50 };

export interface FlowBox {
  id: string;
  kind: string;
  /** The line under its name, unless it has a status. */
  summary?: string | null;
  status?: string;
  faulty?: boolean;
}

export interface FlowLink {
  source: string;
  target: string;
  label?: string | null;
}

interface FlowGraphProps {
  label: string;
  boxes: FlowBox[];
  links: FlowLink[];
  chosen?: string;
  onChoose: (id: string) => void;
}

/** Without the links that a longer way implies, which would run behind the boxes between. */
function direct(links: FlowLink[]): FlowLink[] {
  const next = new Map<string, string[]>();
  for (const { source, target } of links) next.set(source, [...(next.get(source) ?? []), target]);
  const farther = new Map<string, Set<string>>();
  for (const [source, targets] of next) {
    const reached = new Set(targets.flatMap(each => next.get(each) ?? []));
    for (const each of reached) next.get(each)?.forEach(other => reached.add(other));
    // In a cycle, every link is worth seeing.
    if (!reached.has(source)) farther.set(source, reached);
  }
  return links.filter(({ source, target, label }) => Boolean(label) || !farther.get(source)?.has(target));
}

/** A workflow's nodes or a pipeline's steps, from top to bottom. */
export function FlowGraph({ label, boxes, links, chosen, onChoose }: FlowGraphProps) {
  const { value: library, error, reload } = useGraphLibrary();
  // The places follow from the shape alone, which most changes leave as it is.
  const shape = JSON.stringify([boxes.map(box => box.id), links]);
  const drawn = useMemo(() => {
    const [ids, all] = JSON.parse(shape) as [string[], FlowLink[]];
    const edges = direct(all).map(link => ({
      from: link.source,
      to: link.target,
      label: link.label ?? undefined,
      arrow: true
    }));
    const sized = ids.map(id => ({ id, ...BOX }));
    return library && { edges, places: layOut(library, sized, edges) };
  }, [library, shape]);
  if (error) return <Failure title="The graph cannot be shown" message={error} retry={reload} />;
  if (!library || !drawn) return <Loading />;
  const nodes = drawn.places.map((place, index) => {
    const { kind, summary, status, faulty } = boxes[index] ?? {};
    const content = (
      <button
        type="button"
        className="timon-flow-box nopan"
        aria-label={[place.id, kind, status ?? summary, faulty && 'has a problem'].filter(Boolean).join(', ')}
        aria-pressed={place.id === chosen}
        data-status={faulty ? 'failed' : status}
        title={summary ?? undefined}
        onClick={() => onChoose(place.id)}
      >
        <strong className="timon-ellipsis">{place.id}</strong> <span className="timon-badge">{kind}</span>{' '}
        <small className="timon-ellipsis">{status ? <RunStatus status={status} /> : summary}</small>
      </button>
    );
    return { ...place, content };
  });
  return <GraphCanvas library={library} label={label} nodes={nodes} edges={drawn.edges} />;
}
