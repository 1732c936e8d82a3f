import { ILabShell, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';

import type { ChatTarget } from '../views/chat/session';
import { type Services, ServicesContext } from '../views/services';
import { agentKey, type Options } from '../views/working/choices';
import { workingOf } from '../views/working/working';
import { WorkingStrip } from '../views/working/WorkingStrip';
import { addCommands, type Command, forOneOf } from './commands';
import { type ChatTabs, IChatTabs, IServices, ISidePanel, type SidePanel } from './tokens';

/** After the menus, and before Lab's own toolbar. */
const RANK = 500;

export const workingPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:working',
  description: 'A tab in the top bar for each agent that is at work.',
  autoStart: true,
  requires: [IServices, ISidePanel, IChatTabs],
  optional: [ILabShell, ICommandPalette],
  activate(
    app,
    services: Services,
    panel: SidePanel,
    chats: ChatTabs,
    shell: ILabShell | null,
    palette: ICommandPalette | null
  ) {
    const { catalogue, host } = services;
    const working = workingOf(services);
    host.dragChat = (target, at) => chats.drag(target, at);

    const open = async (target: ChatTarget) => {
      if (chats.reveal(target)) return;
      panel.reveal();
      await panel.navigator.openChat(target);
    };
    const bar = ReactWidget.create(
      <ServicesContext.Provider value={services}>
        <div className="timon">
          <WorkingStrip look="tabs" onOpen={open} />
        </div>
      </ServicesContext.Provider>
    );
    bar.id = 'timon-working';
    app.shell.add(bar, 'top', { rank: RANK });
    const fold = () => bar.setHidden(!working.get().tabs.length);
    working.subscribe(fold);
    fold();

    const look = () => {
      const { route } = panel.navigator.get();
      const inPanel = panel.widget.isVisible && route.view === 'chat' ? [route.agent] : [];
      working.setOpen([...inPanel, ...chats.visible().map(session => session.target.agent)]);
    };
    shell?.layoutModified.connect(look);
    panel.navigator.subscribe(look);
    catalogue.subscribe(look);

    const keyOf = (name: string) =>
      agentKey(catalogue.get().agents.find(each => each.name === name)?.id ?? '');
    const names = (pinned: boolean) => () =>
      catalogue
        .get()
        .agents.filter(({ id }) => working.get().choices.pins.includes(agentKey(id)) === pinned)
        .map(agent => agent.name);
    const toggle = (label: string, option: keyof Options): Command => ({
      label: `Working Agents: ${label}`,
      isToggled: () => working.get().choices[option],
      run: () => working.choose({ [option]: !working.get().choices[option] })
    });
    addCommands(app, palette, services, {
      'focus-working-agents': {
        label: 'Go to the Working Agents',
        isEnabled: () => bar.isVisible,
        run: () => bar.node.querySelector<HTMLElement>('button:not([tabindex="-1"])')?.focus()
      },
      'pin-agent': forOneOf(
        names(false),
        'Pin an Agent',
        name => working.pin(keyOf(name)),
        () => panel.navigator.agent
      ),
      'unpin-agent': forOneOf(names(true), 'Unpin an Agent', name => working.unpin(keyOf(name))),
      'show-hidden-agents': {
        label: 'Working Agents: Show Hidden Tabs',
        isEnabled: () => working.get().hidden.length > 0,
        run: () => working.showHidden()
      },
      'toggle-orchestrators-only': toggle('Orchestrators Only', 'orchestrators_only'),
      'toggle-group-by-project': toggle('Group by Project', 'group_by_project'),
      'toggle-list-on-hover': toggle('List a Project’s Agents on Hover', 'list_on_hover')
    });
  }
};
