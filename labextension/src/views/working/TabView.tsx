import { type PointerEvent, useCallback, useState } from 'react';

import { AgentFace, ProjectFace } from '../common/Avatar';
import { Icon } from '../common/buttons';
import { attempt, useServices } from '../services';
import { Floating } from './Floating';
import { Items, tabItems } from './menus';
import { countOn, describe, STATES, type Tab } from './tabs';
import { useWorking } from './working';

export type Look = 'tabs' | 'faces' | 'rows';

/** Each state has a shape of its own, so that none rests on colour alone. */
export function StateBadge({ state }: Pick<Tab, 'state'>) {
  return state === 'idle' ? null : <span className="timon-working-state" data-state={state} aria-hidden />;
}

interface TabViewProps {
  tab: Tab;
  look: Look;
  onOpen: (tab: Tab) => void;
  onPress?: (event: PointerEvent<HTMLElement>) => void;
  /** A dragged tab would land on this side of it. */
  landing?: 'before' | 'after';
  /** Only one in a list is a stop of the Tab key. */
  tabStop?: boolean;
  /** It is one of a project's agents, which has no tab to pin or hide. */
  member?: boolean;
}

export function TabView({ tab, look, onOpen, onPress, landing, tabStop = true, member }: TabViewProps) {
  const { host } = useServices();
  const { working, choices } = useWorking();
  const [button, setButton] = useState<HTMLElement | null>(null);
  const [floating, setFloating] = useState<'menu' | 'members' | null>(null);
  const close = useCallback(() => setFloating(null), []);
  const { label, members, activity } = tab;
  const name = `${members ? 'Project ' : ''}${label}: ${describe(tab)}${tab.pinned ? ', pinned' : ''}`;
  const detail = members ? members.map(each => each.label).join(', ') : activity?.title;
  const count = countOn(tab);
  // A row says more than a tab, and its name holds all that it says.
  const said = [count, detail, STATES[tab.state], tab.pinned && 'pinned'].filter(Boolean).join(', ');
  const lists = choices.list_on_hover && look !== 'rows' && Boolean(members?.length);
  const open = (chosen: Tab) => {
    close();
    onOpen(chosen);
  };
  const hide = () => attempt(host, () => working.hide([tab]));
  const chats = (members ?? []).map((each, index) => ({
    label: `${each.label}: ${describe(each)}`,
    run: () => onOpen(each),
    startsGroup: !index
  }));
  const edit = {
    label: `Edit ${tab.agent.name}`,
    run: () => host.editAgent?.(tab.agent.name),
    startsGroup: true
  };

  return (
    <div
      className="timon-working-tab"
      data-key={tab.key}
      data-state={tab.state}
      data-project={Boolean(members)}
      data-landing={landing}
      onPointerEnter={({ buttons }) => lists && !buttons && setFloating(now => now ?? 'members')}
      onPointerLeave={() => setFloating(now => (now === 'members' ? null : now))}
    >
      <button
        ref={setButton}
        type="button"
        className="timon-working-open"
        aria-label={look === 'rows' ? `${members ? 'Project ' : ''}${label}: ${said}` : name}
        aria-current={tab.open}
        title={lists ? undefined : [name, detail].filter(Boolean).join('\n')}
        tabIndex={tabStop ? undefined : -1}
        onClick={() => open(tab)}
        onAuxClick={event => event.button === 1 && !member && hide()}
        onKeyDown={event => event.key === 'Delete' && !member && hide()}
        onPointerDown={onPress}
        onContextMenu={event => {
          event.preventDefault();
          event.stopPropagation();
          if (!member) setFloating('menu');
        }}
      >
        <span className="timon-working-face">
          {members ? <ProjectFace name={label} /> : <AgentFace agent={tab.agent} />}
          <StateBadge state={tab.state} />
        </span>
        {look !== 'faces' && <span className="timon-working-name timon-ellipsis">{label}</span>}{' '}
        {count && <span className="timon-working-count">{count}</span>}{' '}
        {look === 'rows' && (
          <>
            <span className="timon-working-detail timon-ellipsis timon-hint">{detail}</span>{' '}
            <span className="timon-working-word timon-hint">
              {tab.state === 'waiting' ? 'Waiting' : STATES[tab.state]}
            </span>
          </>
        )}
      </button>
      {look !== 'faces' && !member && (
        <span className="timon-working-end">
          {tab.pinned && <Icon name="pin" />}
          {!tab.stays && (
            <button type="button" title={`Hide ${label} until its next mission`} tabIndex={-1} onClick={hide}>
              <Icon name="close" />
            </button>
          )}
        </span>
      )}
      {button && floating === 'menu' && (
        <Floating label={`Actions for ${label}`} anchor={button} role="menu" onClose={close}>
          <Items
            items={[...tabItems(working, tab, look === 'rows'), ...chats, ...(host.editAgent ? [edit] : [])]}
            close={() => {
              button.focus();
              close();
            }}
          />
        </Floating>
      )}
      {button && floating === 'members' && lists && (
        <Floating label={`Agents of ${label}`} anchor={button} role="group" onClose={close}>
          <div className="timon-working-list" data-look="rows">
            {members?.map(each => (
              <TabView key={each.key} tab={each} look="rows" onOpen={open} member />
            ))}
          </div>
        </Floating>
      )}
    </div>
  );
}
