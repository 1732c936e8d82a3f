import {
  type KeyboardEvent,
  type MouseEvent,
  type SyntheticEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState
} from 'react';

import type { Canvas } from '../common/graph/GraphCanvas';
import type { Point } from '../common/graph/layout';
import { useWidth } from '../common/useWidth';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { workingOf } from '../working/working';
import { activities } from './activity';
import { arrange } from './arrange';
import { GraphView } from './GraphView';
import { type Branch, groupOf } from './hierarchy';
import { Item, type Surface, SurfaceContext } from './Item';
import { actionOfKey } from './keys';
import { type Asked, NodeMenu, openChat } from './NodeMenu';
import { DragLayer, useDrag } from './useDrag';
import { useShared } from './useOrganisation';

const NARROW_PX = 560;

/** The graph or the tree. It hears the pointer and the keys for all its items. */
export function Area({ asTree }: { asTree: boolean }) {
  const [services, organisation] = [useServices(), useShared()];
  const { agents } = useCatalogue();
  const { all: doing } = useStore(workingOf(services).activities);
  const { hierarchy, shown, folds, places, selected, reach } = organisation;
  const [area, canvas] = [useRef<HTMLDivElement>(null), useRef<Canvas>(null)];
  const [asked, ask] = useState<Asked | null>(null);
  const [element, setElement] = useState<HTMLElement | null>(null);
  useLayoutEffect(() => setElement(area.current), [area]);
  const width = useWidth(element);
  const narrow = width > 0 && width < NARROW_PX;
  const layout = useMemo(
    () => (asTree ? [] : arrange(hierarchy.all, folds, places, narrow)),
    [asTree, hierarchy, folds, places, narrow]
  );

  const shift = (group: Branch | null, by: Point) => {
    const place = layout.find(each => each.branch.id === group?.id)?.place;
    if (!group || !place) return;
    // A pole grows to the right and downwards only.
    const along = (to: number) => Math.round(group.parent ? Math.max(0, to) : to);
    organisation.place([group], { x: along(place.x + by.x), y: along(place.y + by.y) });
  };
  const { drag, start } = useDrag(organisation, canvas, shift);
  const menuAt = ({ id }: Branch, x: number, y: number) => {
    const { left = 0, top = 0 } = area.current?.getBoundingClientRect() ?? {};
    ask({ id, at: { x: x - left, y: y - top } });
  };
  const surface: Surface = {
    ...useMemo(() => activities(hierarchy, doing), [hierarchy, doing]),
    agents: useMemo(() => new Map(agents.map(agent => [agent.id, agent])), [agents]),
    reached: useMemo(() => new Set(reach?.agents), [reach]),
    stop: selected ?? shown[0],
    openMenu(branch, at) {
      at.closest<HTMLElement>('[data-node]')?.focus({ preventScroll: true });
      menuAt(branch, at.getBoundingClientRect().left, at.getBoundingClientRect().bottom);
    },
    reveal: ({ id }, element) =>
      asTree ? element.scrollIntoView({ block: 'nearest' }) : canvas.current?.reveal(id)
  };

  /** Hands on the events that happen in an item. */
  const inItem =
    <Event extends SyntheticEvent>(hear: (event: Event, branch: Branch, item: HTMLElement) => void) =>
    (event: Event) => {
      const item = (event.target as Element).closest<HTMLElement>('[data-node]');
      const branch = hierarchy.byId.get(item?.dataset.node ?? '');
      if (item && branch) hear(event, branch, item);
    };
  const open = (branch: Branch) =>
    branch.kind === 'agent' && attempt(services.host, () => openChat(services, branch));
  const onKey = (event: KeyboardEvent, branch: Branch, item: HTMLElement) => {
    const action = actionOfKey(event, branch, organisation, {
      open: () => open(branch),
      menu: () => surface.openMenu(branch, item),
      shift: by => shift(groupOf(branch), by)
    });
    if (action) event.preventDefault();
    action?.();
  };
  const onContextMenu = (event: MouseEvent, branch: Branch) => {
    event.preventDefault();
    event.stopPropagation();
    const show = () => setTimeout(() => menuAt(branch, event.clientX, event.clientY));
    // Where this comes with the press, the release would close the menu again.
    if (event.buttons) addEventListener('pointerup', show, { once: true });
    else show();
  };

  return (
    <div
      ref={area}
      className="timon-org-area"
      onFocus={inItem((_, { id }) => organisation.select(id))}
      onKeyDown={inItem(onKey)}
      onContextMenu={inItem(onContextMenu)}
      onDoubleClick={inItem((event, branch) => !(event.target as Element).closest('button') && open(branch))}
      onPointerDown={inItem((event, { id }) => event.button === 0 && start(event, id))}
    >
      <SurfaceContext.Provider value={surface}>
        {asTree ? (
          <div className="timon-org-tree" role="tree" aria-label="Agents tree">
            {shown.map(branch => (
              <Item key={branch.id} branch={branch} row />
            ))}
          </div>
        ) : (
          <GraphView layout={layout} canvas={canvas} />
        )}
      </SurfaceContext.Provider>
      <DragLayer drag={drag} area={area} />
      {asked && <NodeMenu asked={asked} onAsk={ask} />}
    </div>
  );
}
