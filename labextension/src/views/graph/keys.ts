import type { KeyboardEvent } from 'react';

import type { Point } from '../common/graph/layout';
import { type Branch, isOpen } from './hierarchy';
import type { Organisation } from './useOrganisation';

const NUDGE = 24;
const NUDGES: Partial<Record<string, Point>> = {
  ArrowLeft: { x: -NUDGE, y: 0 },
  ArrowRight: { x: NUDGE, y: 0 },
  ArrowUp: { x: 0, y: -NUDGE },
  ArrowDown: { x: 0, y: NUDGE }
};

interface Actions {
  open(): void;
  menu(): void;
  shift(by: Point): void;
}

/** What a key does on an item, if anything. They are a tree's keys, in the graph too. */
export function actionOfKey(
  { key, shiftKey, ctrlKey, altKey, metaKey }: KeyboardEvent,
  branch: Branch,
  { shown, folds, fold, goTo }: Organisation,
  actions: Actions
): (() => void) | undefined {
  if (ctrlKey || altKey || metaKey) return undefined;
  const nudge = NUDGES[key];
  if (shiftKey && nudge) return () => actions.shift(nudge);
  if (key === 'ContextMenu' || key.toLowerCase() === 'm' || (shiftKey && key === 'F10'))
    return () => actions.menu();
  const [at, open] = [shown.indexOf(branch), branch.children.length > 0 && isOpen(branch, folds)];
  const go = (to: Branch | null | undefined) => () => to && goTo(to.id);
  const toggle = () => branch.children.length > 0 && fold([branch], !open);
  const keys: Partial<Record<string, () => void>> = {
    ArrowDown: go(shown[at + 1]),
    ArrowUp: go(shown[at - 1]),
    Home: go(shown[0]),
    End: go(shown.at(-1)),
    ArrowRight: open ? go(branch.children[0]) : toggle,
    ArrowLeft: open ? toggle : go(branch.parent),
    ' ': toggle,
    Enter: () => actions.open()
  };
  return keys[key];
}
