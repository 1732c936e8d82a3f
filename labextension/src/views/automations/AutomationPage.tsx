import type { ReactNode } from 'react';

import { Button, Icon, IconButton } from '../common/buttons';
import { capitalised } from '../common/format';
import { Header } from '../common/Header';
import { type Loaded, useTask } from '../common/hooks';
import type { IconName } from '../common/icons';
import { Listing } from '../common/Listing';
import { OwnerBadge } from '../common/OwnerBadge';
import { OriginBadge } from '../common/OriginBadge';
import { moveFocusWithArrows } from '../common/Popover';
import { lackOf, useMe } from '../common/rights';
import { Split, SplitEntry } from '../common/Split';
import { Failure, Loading, Placeholder, Problem } from '../common/states';
import { TabList } from '../common/TabList';
import type { PageProps } from '../page';
import { attempt, useServices } from '../services';
import { Switch } from './Switch';

export interface Automation {
  id: string;
  name: string;
  enabled: boolean;
  owner: string;
  plugin?: string | null;
}

export interface Kind<T extends Automation> {
  /** Such as `routine`. */
  noun: string;
  icon: IconName;
  /** What they are for. It is shown while none is chosen. */
  intro: ReactNode;
  /** Above the list, at all times. */
  notice?: ReactNode;
  /** Below the list. */
  footer?: ReactNode;
  /** Why this account can change none of them. */
  lacking?: string;
  /** The line under its name in the list. */
  detail: (item: T) => ReactNode;
  /** Beside its name, such as how its last run went. */
  aside?: (item: T) => ReactNode;
  setEnabled: (item: T, enabled: boolean) => Promise<unknown>;
  /** Runs it, after which the History tab opens. Or the name of the tab that asks for a run's input. */
  runNow: ((item: T) => Promise<unknown>) | string;
  /** Why it cannot be run now. */
  cannotRun?: (item: T) => string | undefined;
  /** By their labels. The first opens first. */
  tabs: Record<string, (item: T) => ReactNode>;
  newForm: ReactNode;
}

type Props<T extends Automation> = PageProps & { kind: Kind<T> };

/** The page of one kind of automation. Its target is an `item` (a name or an ID) with a `tab`, or `new`. */
export function AutomationPage<T extends Automation>({ items, ...props }: Props<T> & { items: Loaded<T[]> }) {
  return (
    <Listing loaded={items} failure={`The ${props.kind.noun}s cannot be read`}>
      {listed => <Listed items={listed} pending={items.pending} {...props} />}
    </Listing>
  );
}

function Listed<T extends Automation>({
  items,
  pending,
  ...props
}: Props<T> & { items: T[]; pending: boolean }) {
  const { kind, target, onTarget } = props;
  const { host } = useServices();
  const me = useMe();
  const { noun, lacking } = kind;
  const title = `${capitalised(noun)}s`;
  const chosen = items.find(each => each.id === target.item || each.name === target.item);
  const add = {
    title: lacking ?? `New ${noun}`,
    disabled: Boolean(lacking),
    onClick: () => onTarget({ new: noun })
  };
  const list = (
    <section className="timon-automations" aria-label={title} onKeyDown={moveFocusWithArrows}>
      <Header title={title}>
        <IconButton icon="add" label={`New ${noun}`} {...add} />
      </Header>
      {kind.notice}
      {items.map(item => (
        <div key={item.id} className="timon-automation" data-enabled={item.enabled}>
          <SplitEntry
            title={item.name}
            aside={kind.aside?.(item)}
            detail={
              <>
                <OriginBadge of={item} short /> <OwnerBadge owner={item.owner} /> {kind.detail(item)}
              </>
            }
            chosen={item === chosen}
            onChoose={() => item !== chosen && onTarget({ item: item.id })}
          />
          <Switch
            label={`Enable ${item.name}`}
            value={item.enabled}
            lacking={lacking ?? lackOf(me, item)}
            onChange={enabled => attempt(host, () => kind.setEnabled(item, enabled))}
          />
        </div>
      ))}
      {!items.length && <p className="timon-hint">No {noun} yet.</p>}
      {kind.footer}
    </section>
  );
  const detail = () => {
    if (chosen) return <Detail key={chosen.id} item={chosen} {...props} />;
    if (target.new) return kind.newForm;
    if (target.item && pending) return <Loading />;
    if (target.item) return <Failure title="Not found" message={`This ${noun} may have been deleted.`} />;
    return (
      <Placeholder icon={kind.icon} title={title}>
        {kind.intro}
        <Button look="primary" {...add}>
          Create a {noun}
        </Button>
      </Placeholder>
    );
  };
  return (
    <Split
      list={list}
      chosen={Boolean(target.item ?? target.new)}
      backLabel={title}
      onBack={() => onTarget({})}
    >
      {detail()}
    </Split>
  );
}

function Detail<T extends Automation>({ item, kind, target, onTarget }: Props<T> & { item: T }) {
  const task = useTask();
  const tabs = Object.keys(kind.tabs);
  const tab = tabs.find(each => each === target.tab) ?? tabs[0] ?? '';
  const show = (next: string) => next !== tab && onTarget({ item: item.id, tab: next });
  const { runNow } = kind;
  const run = () => {
    if (typeof runNow === 'string') show(runNow);
    else if (!task.busy) task.run(() => runNow(item).then(() => show('History')));
  };
  const obstacle = kind.cannotRun ? kind.cannotRun(item) : kind.lacking;
  return (
    <div className="timon-view timon-automation-detail">
      <Header
        title={item.name}
        badge={
          <>
            <OriginBadge of={item} />
            <OwnerBadge owner={item.owner} />
            {!item.enabled && <span className="timon-badge">off</span>}
          </>
        }
      >
        <Button title={obstacle} disabled={Boolean(obstacle)} onClick={run}>
          <Icon name="caretRight" /> Run now{typeof runNow === 'string' && '…'}
        </Button>
      </Header>
      <Problem message={task.error} />
      <TabList label={capitalised(kind.noun)} tabs={tabs} chosen={tab} onChoose={show} />
      <div key={tab} className="timon-view" role="tabpanel" aria-label={tab}>
        {kind.tabs[tab]?.(item)}
      </div>
    </div>
  );
}
