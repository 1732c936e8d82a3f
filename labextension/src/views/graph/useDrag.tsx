import { type PointerEvent, type RefObject, useLayoutEffect, useRef, useState } from 'react';

import { Store } from '../../api/store';
import type { Canvas } from '../common/graph/GraphCanvas';
import type { Box, Point } from '../common/graph/layout';
import { useStore } from '../services';
import { followDrag } from './drag';
import { type Branch, groupOf } from './hierarchy';
import { describe, meaningOf, type Move, NO_LEAD, NO_POLE } from './moves';
import type { Organisation } from './useOrganisation';

interface Carried {
  branch: Branch;
  /** Within the area. */
  at: Point;
  move: Move | null;
  /** The group that it would place, from the pointer. */
  outline: Box | undefined;
}

/** Apart from React's state, so that a frame of a drag draws no item again. */
type Drag = Store<{ carried: Carried | null }>;

function markedBy(move: Move | null | undefined): string | undefined {
  if (move?.kind === 'line') return move.lead?.id ?? NO_LEAD;
  return move?.kind === 'pole' ? (move.pole?.id ?? NO_POLE) : undefined;
}

function outlineOf(
  group: Branch | null | undefined,
  { currentTarget, clientX, clientY }: PointerEvent
): Box | undefined {
  const box = currentTarget
    .querySelector(`[data-id="${CSS.escape(group?.id ?? '')}"]`)
    ?.getBoundingClientRect();
  return box && { x: box.x - clientX, y: box.y - clientY, width: box.width, height: box.height };
}

export function useDrag(
  organisation: Organisation,
  canvas: RefObject<Canvas>,
  shift: (group: Branch, by: Point) => void
) {
  const [drag] = useState<Drag>(() => new Store({ carried: null as Carried | null }));
  // The organisation may change during a drag.
  const latest = useRef({ organisation, shift });
  latest.current = { organisation, shift };

  const start = (press: PointerEvent<HTMLElement>, id: string) => {
    const area = press.currentTarget;
    const from = canvas.current?.pointAt({ x: press.clientX, y: press.clientY });
    const pressed = organisation.hierarchy.byId.get(id);
    const outline = outlineOf(pressed && groupOf(pressed), press);
    const read = (target: string | null) => {
      const { hierarchy, lacking } = latest.current.organisation;
      const branch = hierarchy.byId.get(id);
      const onto =
        target === NO_LEAD || target === NO_POLE ? target : (hierarchy.byId.get(target ?? '') ?? null);
      const move = branch && target !== null ? meaningOf(branch, onto, Boolean(from)) : null;
      const refused = lacking && move && move.kind !== 'place';
      return { branch, move: refused ? ({ kind: 'refused', why: lacking } as const) : move };
    };
    followDrag(press.nativeEvent, area, {
      over({ x, y }, target) {
        const [{ branch, move }, { left, top }] = [read(target), area.getBoundingClientRect()];
        drag.update({ carried: branch ? { branch, move, outline, at: { x: x - left, y: y - top } } : null });
      },
      scroll({ x, y }) {
        canvas.current?.pan({ x: -x, y: -y });
        area.querySelector('[role=tree]')?.scrollBy(x, y);
      },
      end(point, target) {
        drag.update({ carried: null });
        const [{ move }, to] = [read(target ?? null), point && canvas.current?.pointAt(point)];
        if (move && move.kind !== 'place') latest.current.organisation.move(move);
        else if (move && from && to) latest.current.shift(move.group, { x: to.x - from.x, y: to.y - from.y });
      }
    });
  };
  return { drag, start };
}

/** What follows the pointer and says what a drop would do, and the targets that exist only meanwhile. */
export function DragLayer({ drag, area }: { drag: Drag; area: RefObject<HTMLElement> }) {
  const { carried } = useStore(drag);
  const marked = markedBy(carried?.move);
  useLayoutEffect(() => {
    const target = marked && area.current?.querySelector(`[data-drop="${CSS.escape(marked)}"]`);
    if (!target) return;
    target.toggleAttribute('data-targeted', true);
    return () => target.removeAttribute('data-targeted');
  }, [area, marked]);
  if (!carried) return null;

  const { branch, at, move, outline } = carried;
  const group = groupOf(branch);
  const aim =
    branch.kind === 'agent' ? 'Drop it on its new lead' : branch.kind === 'project' && 'Drop it on a pole';
  return (
    <>
      {move?.kind === 'place' && outline && (
        <div
          className="timon-org-outline"
          style={{
            left: at.x + outline.x,
            top: at.y + outline.y,
            width: outline.width,
            height: outline.height
          }}
        />
      )}
      <div className="timon-org-zones">
        {branch.superior && <div data-drop={NO_LEAD}>Report to nobody</div>}
        {group?.kind === 'project' && group.parent && <div data-drop={NO_POLE}>Out of its pole</div>}
      </div>
      <div className="timon-org-ghost" data-move={move?.kind} style={{ left: at.x, top: at.y }}>
        <strong>{move?.kind === 'place' ? move.group.name : branch.name}</strong>
        <small>{move ? describe(move) : aim}</small>
      </div>
    </>
  );
}
