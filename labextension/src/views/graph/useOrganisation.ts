import { createContext, useCallback, useContext, useEffect, useMemo, useRef, useState } from 'react';

import type { Orchestration } from '../../api/generated';
import { messageOf } from '../../api/transport';
import type { Point } from '../common/graph/layout';
import { useKept, useLive } from '../common/hooks';
import { useLacking } from '../common/rights';
import { usePreference } from '../common/usePreference';
import { useServices } from '../services';
import { above, type Branch, type Folds, type Hierarchy, isOpen, visible } from './hierarchy';
import { changeLine, changePole, type Done, type Move } from './moves';
import { FOLDS, parseFolds, parsePlaces, placeKey, PLACES, type Places, pruned } from './stored';

const UNDOS = 50;
const NOTHING_YET = { outcome: null, canUndo: false };

/** The organisation as it is shown, and what can be done with it. The graph and the tree share it. */
export interface Organisation {
  hierarchy: Hierarchy;
  shown: Branch[];
  folds: Folds;
  places: Places;
  selected: Branch | undefined;
  /** The selected agent's. */
  reach: Orchestration | undefined;
  /** The one that should now bring itself into view, and then call `arrived`. */
  arriving: { id: string; focus: boolean } | null;
  lacking: string | undefined;
  /** What the last action came to. */
  outcome: { text: string; failed?: boolean } | null;
  canUndo: boolean;
  select: (id: string) => void;
  /** Selects it, and unfolds what hides it. */
  goTo: (id: string, focus?: boolean) => void;
  arrived: () => void;
  fold: (branches: Branch[], open: boolean) => void;
  /** Without a point, they are placed automatically again. */
  place: (groups: Branch[], point?: Point) => void;
  move: (move: Exclude<Move, { kind: 'place' }>) => void;
  undo: () => void;
}

export const OrganisationContext = createContext<Organisation | null>(null);

export function useShared(): Organisation {
  const organisation = useContext(OrganisationContext);
  if (!organisation) throw new Error('This belongs inside the agents graph.');
  return organisation;
}

/** Actions run one after the other, so that an undo never overtakes its move. */
function useHistory(settled: boolean, onChanged: (subject: string) => void) {
  const [report, setReport] = useState<Pick<Organisation, 'outcome' | 'canUndo'>>(NOTHING_YET);
  const [history] = useState<Done[]>([]);
  const queue = useRef(Promise.resolve());
  const tell = (outcome: Organisation['outcome']) => setReport({ outcome, canUndo: history.length > 0 });
  const run = (action: () => Promise<string>) => {
    queue.current = queue.current.then(action).then(
      text => tell({ text }),
      (error: unknown) => tell({ text: messageOf(error), failed: true })
    );
  };
  return {
    // An outcome invites the next action, so it waits until the hierarchy shows it too.
    ...(useKept(settled ? report : undefined) ?? NOTHING_YET),
    perform: (action: () => Done | Promise<Done>) =>
      run(async () => {
        const done = await action();
        history.push(done);
        history.splice(0, history.length - UNDOS);
        onChanged(done.subject);
        return done.text;
      }),
    undo: () =>
      run(async () => {
        const done = history.pop();
        if (!done) return 'There is nothing to undo.';
        await done.undo();
        onChanged(done.subject);
        return 'Undone.';
      })
  };
}

/** `settled` is false while the hierarchy is being read again. */
export function useOrganisation(hierarchy: Hierarchy, settled: boolean, reload: () => void): Organisation {
  const services = useServices();
  const { client } = services;
  const { value: folds, change: changeFolds } = usePreference(FOLDS, parseFolds);
  const { value: places, change: changePlaces } = usePreference(PLACES, parsePlaces);
  const [selectedId, select] = useState('');
  const [wanted, setWanted] = useState<Organisation['arriving']>(null);
  const lacking = useLacking('agents:manage');
  const selected = hierarchy.byId.get(selectedId);
  const agent = selected?.kind === 'agent' ? selected.name : '';
  const readReach = useCallback(() => client.call('agent.orchestration.get', { agent }), [client, agent]);

  const goTo = useCallback((id: string, focus = true) => {
    select(id);
    setWanted({ id, focus });
  }, []);
  const fold = useCallback(
    (branches: Branch[], open: boolean) =>
      changeFolds(last => ({
        ...pruned(last, id => hierarchy.byId.has(id)),
        ...Object.fromEntries(branches.map(({ id }) => [id, open]))
      })),
    [changeFolds, hierarchy]
  );
  useEffect(() => {
    const branch = settled && wanted && hierarchy.byId.get(wanted.id);
    const closed = branch ? above(branch).filter(each => !isOpen(each, folds)) : [];
    if (closed.length) fold(closed, true);
  }, [settled, wanted, hierarchy, folds, fold]);

  const shown = useMemo(() => visible(hierarchy, folds), [hierarchy, folds]);
  // The selection is saved with the page, and would unfold its way back after a reload.
  if (selected && wanted?.id !== selected.id && !shown.includes(selected)) select('');

  const { perform, ...history } = useHistory(settled, subject => {
    reload();
    goTo(subject);
  });
  const place = (groups: Branch[], point?: Point) => {
    const [first] = groups;
    if (!first) return;
    const put = (at: (key: string) => Point | undefined) =>
      changePlaces(last => ({
        ...pruned(last, key => hierarchy.byId.has(key.slice(key.indexOf('/') + 1))),
        ...Object.fromEntries(groups.map(placeKey).map(key => [key, at(key)]))
      }));
    put(() => point);
    const what = groups.length > 1 ? 'Everything' : first.name;
    const text = point ? `${what} keeps this place, until Reset position.` : `${what} is back in its place.`;
    perform(() => ({ text, subject: first.id, undo: () => put(key => places[key]) }));
  };
  const move: Organisation['move'] = move =>
    perform(() => {
      if (move.kind === 'line') return changeLine(services, move.agent, move.lead);
      if (move.kind === 'pole') return changePole(services, move.project, move.pole);
      throw new Error(move.why);
    });

  return {
    ...history,
    hierarchy,
    shown,
    folds,
    places,
    selected,
    reach: useLive(agent ? readReach : null, 'agents', 'teams').value,
    arriving: settled ? wanted : null,
    lacking,
    select,
    goTo,
    arrived: useCallback(() => setWanted(null), []),
    fold,
    place,
    move
  };
}
