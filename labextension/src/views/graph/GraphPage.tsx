import { type KeyboardEvent, useCallback, useEffect, useMemo, useRef } from 'react';

import { Button, Icon } from '../common/buttons';
import { Chooser } from '../common/Chooser';
import { useKept, useLive } from '../common/hooks';
import { Menu, Popover } from '../common/Popover';
import { Failure, Loading, Problem } from '../common/states';
import { TabList } from '../common/TabList';
import { usePreference } from '../common/usePreference';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { Area } from './Area';
import { Footer } from './Footer';
import { type Hierarchy, hierarchyOf } from './hierarchy';
import { FOLDS, parseFolds, parsePlaces, placeKey, PLACES } from './stored';
import { type Organisation, OrganisationContext, useOrganisation, useShared } from './useOrganisation';

/** Its target is the selected `agent`, and a `mode` of `graph` or `tree`. */
export function GraphPage(page: PageProps) {
  const { client } = useServices();
  const read = useCallback(() => client.call('agent.tree', {}), [client]);
  const { value, error, pending, reload } = useLive(read, 'agents', 'projects', 'poles', 'teams');
  const nodes = useKept(value);
  const hierarchy = useMemo(() => nodes && hierarchyOf(nodes), [nodes]);
  const stored = [usePreference(FOLDS, parseFolds), usePreference(PLACES, parsePlaces)];
  if (hierarchy && stored.every(each => each.loaded))
    return <Shown {...page} {...{ hierarchy, reload, error }} settled={!pending} />;
  return error ? <Failure title="The agents cannot be read" message={error} retry={reload} /> : <Loading />;
}

interface ShownProps extends PageProps {
  hierarchy: Hierarchy;
  settled: boolean;
  reload: () => void;
  error: string | undefined;
}

/** Whichever of the selection and the target's agent changes, the other follows. */
function useTargetAgent(
  { hierarchy, selected, goTo }: Organisation,
  { target, onTarget }: PageProps,
  settled: boolean
): void {
  const [named, chosen] = [target.agent ?? '', selected?.kind === 'agent' ? selected.name : ''];
  const seen = useRef({ named: '', chosen: '' });
  useEffect(() => {
    // After a rename, the target can have the new name before the hierarchy does.
    if (!settled) return;
    const last = seen.current;
    seen.current = { named, chosen };
    if (named === chosen) return;
    if (chosen !== last.chosen) onTarget({ ...target, agent: chosen }, 'staying');
    else if (named !== last.named) goTo(hierarchy.agents.get(named.toLowerCase())?.id ?? '', false);
  });
}

function Shown({ hierarchy, settled, reload, error, ...page }: ShownProps) {
  const organisation = useOrganisation(hierarchy, settled, reload);
  const asTree = page.target.mode === 'tree';
  useTargetAgent(organisation, page, settled);
  const undoByKey = (event: KeyboardEvent) => {
    const wanted = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === 'z';
    if (wanted && !(event.target instanceof HTMLInputElement)) organisation.undo();
  };
  return (
    <OrganisationContext.Provider value={organisation}>
      <div className="timon-org" onKeyDown={undoByKey}>
        <div className="timon-org-bar">
          <TabList
            label="Show as"
            tabs={['Graph', 'Tree']}
            chosen={asTree ? 'Tree' : 'Graph'}
            onChoose={tab => page.onTarget({ ...page.target, mode: tab.toLowerCase() }, 'staying')}
          />
          <span className="timon-spacer" />
          <Tools />
        </div>
        <Problem message={error} />
        <Area asTree={asTree} />
        <Footer />
      </div>
    </OrganisationContext.Provider>
  );
}

function Tools() {
  const { host } = useServices();
  const { hierarchy, places, lacking, fold, place, goTo } = useShared();
  const parents = hierarchy.all.filter(each => each.children.length);
  const moved = hierarchy.all.filter(each => places[placeKey(each)]);
  const choices = hierarchy.all.map(({ id, name, kind, role }) => ({
    label: name,
    note: kind === 'agent' ? role : kind,
    choose: () => goTo(id)
  }));
  const making = ['pole', 'project', 'team'].map(noun => ({
    label: `New ${noun}`,
    run: () => host.showPage?.('roles', { new: noun }),
    lacking
  }));
  const reset = { label: 'Reset all positions', run: () => place(moved), disabled: !moved.length };
  return (
    <>
      <Popover label="Find" className="timon-icon-button" face={<Icon name="search" />}>
        {close => <Chooser label="Find an agent, project or pole" choices={choices} close={close} />}
      </Popover>
      <Button onClick={() => fold(parents, true)}>Unfold all</Button>
      <Button
        onClick={() =>
          fold(
            parents.filter(each => each.kind === 'agent'),
            false
          )
        }
      >
        Fold all
      </Button>
      <Menu label="More" items={[...making, reset]} />
    </>
  );
}
