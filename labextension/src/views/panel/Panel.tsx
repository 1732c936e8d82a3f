import { type KeyboardEvent, useEffect, useRef } from 'react';

import { SignedIn } from '../accounts/SignedIn';
import { importAgents } from '../agents/actions';
import { AgentEditor } from '../agents/AgentEditor';
import { NewAgent } from '../agents/NewAgent';
import { Chat } from '../chat/Chat';
import { type ChatSession, stopEverything } from '../chat/session';
import { Button, Icon, IconButton, LinkButton } from '../common/buttons';
import { Header } from '../common/Header';
import { Menu } from '../common/Popover';
import { useLacking } from '../common/rights';
import { UnsavedContext } from '../common/unsaved';
import type { PageName } from '../page';
import { PluginWidgets } from '../plugins/PluginWidgets';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { Backends } from '../setup/Backends';
import { WorkingStrip } from '../working/WorkingStrip';
import { AgentEntry, AgentList } from './AgentList';
import { isFirstRun } from './firstRun';
import { handleListKey } from './listKeys';
import type { Navigator } from './navigator';

const PAGES: [PageName, string][] = [
  ['board', 'Board'],
  ['graph', 'Agents graph'],
  ['routines', 'Routines'],
  ['triggers', 'Triggers'],
  ['pipelines', 'Pipelines'],
  ['workflows', 'Workflows'],
  ['injections', 'Agent injections'],
  ['skills', 'Skills'],
  ['skill-reads', 'Skill reads'],
  ['servers', 'MCP servers'],
  ['memory', 'Memory'],
  ['inbox', 'Inboxes'],
  ['notifications', 'Notifications'],
  ['vault', 'Vault and profiles'],
  ['roles', 'Roles and projects'],
  ['accounts', 'Accounts'],
  ['policy', 'Policy'],
  ['plugins', 'Plugins'],
  ['trash', 'Backups and trash']
];
/** The work, what agents know, what they tell, and the settings. */
const FIRST_OF_A_GROUP: PageName[] = ['board', 'injections', 'inbox', 'vault'];

interface PanelProps {
  navigator: Navigator;
  onDock: (session: ChatSession) => unknown;
}

export function Panel(props: PanelProps) {
  const { route } = useStore(props.navigator);
  const element = useRef<HTMLDivElement>(null);
  const shown = useRef(route.view);

  // The control that led here is gone, and the keyboard would otherwise start again from the top of the page.
  useEffect(() => {
    if (shown.current !== route.view && document.activeElement === document.body) element.current?.focus();
    shown.current = route.view;
  }, [route.view]);

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (route.view === 'agents') handleListKey(event, () => props.navigator.show({ view: 'new-agent' }));
  };
  return (
    <UnsavedContext.Provider value={props.navigator.unsaved}>
      <div ref={element} className="timon-view" tabIndex={-1} onKeyDown={onKeyDown}>
        {(route.view === 'agents' || route.view === 'chat') && (
          <WorkingStrip look="faces" onOpen={chat => props.navigator.openChat(chat)} />
        )}
        <CurrentView {...props} />
        {route.view === 'agents' && <PluginWidgets />}
        {route.view === 'agents' && <SignedIn />}
      </div>
    </UnsavedContext.Provider>
  );
}

function CurrentView({ navigator, onDock }: PanelProps) {
  const { host } = useServices();
  const { route, session } = useStore(navigator);
  const back = () => void navigator.go(navigator.above);

  switch (route.view) {
    case 'agents':
      return <Home navigator={navigator} />;
    case 'backends':
      return (
        <>
          <Header title="Backends" onBack={back} />
          <div className="timon-body timon-form">
            <Backends onChat={backend => navigator.chatOn(backend)} />
          </div>
        </>
      );
    case 'new-agent':
      return <NewAgent onSaved={agent => navigator.showAgent(agent)} onBack={back} />;
    case 'edit-agent': {
      const move = async () => {
        if (await navigator.go(navigator.above)) await host.editAgent?.(route.agent, route.tab);
      };
      return (
        <AgentEditor
          name={route.agent}
          tab={route.tab}
          onTab={tab => navigator.show({ ...route, tab })}
          onBack={back}
          onDeleted={() => navigator.show({ view: 'agents' })}
          menu={[{ label: 'Move to a tab', run: move }]}
        />
      );
    }
    case 'chat': {
      if (!session) return null;
      const menu = [
        { label: 'Move to a tab', run: () => onDock(session) },
        { label: 'Edit the agent', run: () => navigator.go({ view: 'edit-agent', agent: route.agent }) }
      ];
      return <Chat session={session} onBack={back} menu={menu} />;
    }
  }
}

function Home({ navigator }: { navigator: Navigator }) {
  const services = useServices();
  const { host } = services;
  const state = useCatalogue();
  const [firstRun, main] = [isFirstRun(state), state.agents.find(agent => agent.main)];
  const lacking = useLacking('agents:manage');
  const newAgent = () => navigator.show({ view: 'new-agent' });
  const items = [
    { label: 'New Multichat', run: () => host.openPage?.('multichat') },
    { label: 'Import agents…', run: () => importAgents(services), lacking },
    ...PAGES.map(([page, label]) => ({
      label,
      run: () => host.showPage?.(page),
      startsGroup: FIRST_OF_A_GROUP.includes(page)
    })),
    { label: 'Budgets', run: () => host.openBudgets?.(), startsGroup: true },
    { label: 'Backends', run: () => navigator.show({ view: 'backends' }) },
    {
      label: 'Stop everything…',
      run: () => stopEverything(services),
      disabled: firstRun,
      needs: 'missions:run'
    }
  ];
  return (
    <>
      <Header title="Agents">
        <Button
          look="primary"
          title={lacking ?? 'New agent (N)'}
          disabled={Boolean(lacking)}
          onClick={newAgent}
        >
          <Icon name="add" /> New agent
        </Button>
        <IconButton
          icon="table"
          label="All missions"
          onClick={() => attempt(host, () => host.openPage?.('missions'))}
        />
        <Menu label="More actions" items={items} />
      </Header>
      {!firstRun ? (
        <AgentList navigator={navigator} lacking={lacking} />
      ) : (
        <div className="timon-body timon-form">
          <div className="timon-welcome">
            <Icon name="timon" />
            <h3>Welcome to Timon Lab</h3>
            <p>
              Pick a coding agent to chat with. It works in the file browser's folder, and asks before it
              changes anything.
            </p>
            <p>
              New here?{' '}
              <LinkButton onClick={() => attempt(host, () => host.openPage?.('tour'))}>
                Take the tour
              </LinkButton>
              , a notebook that needs no account.
            </p>
          </div>
          <Backends onChat={backend => navigator.chatOn(backend)} />
          {main && (
            <div>
              <h3 className="timon-section-title">Your main orchestrator</h3>
              <AgentEntry agent={main} navigator={navigator} lacking={lacking} />
            </div>
          )}
        </div>
      )}
    </>
  );
}
