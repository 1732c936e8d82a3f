import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, InputDialog } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';

import { stopEverything } from '../views/chat/session';
import type { Route } from '../views/panel/navigator';
import type { Services } from '../views/services';
import { addCommands, type Command } from './commands';
import { timonIcon } from './icon';
import { IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';

export const agentCommandsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:agent-commands',
  description: 'Commands for agents and backends.',
  autoStart: true,
  requires: [IServices, ISidePanel],
  optional: [ICommandPalette, ILauncher],
  activate(
    app,
    services: Services,
    panel: SidePanel,
    palette: ICommandPalette | null,
    launcher: ILauncher | null
  ) {
    const { navigator } = panel;
    const names = () => services.catalogue.get().agents.map(agent => agent.name);
    const go = async (route: Route) => {
      panel.reveal();
      await navigator.go(route);
      // By the next frame the view is drawn, and may have given the keyboard to one of its fields.
      requestAnimationFrame(() => {
        const { node } = panel.widget;
        if (!node.contains(document.activeElement)) node.querySelector<HTMLElement>('.timon-view')?.focus();
      });
    };
    const forAnAgent = (title: string, run: (agent: string) => unknown): Command => ({
      label: `${title}…`,
      isEnabled: () => names().length > 0,
      async run() {
        const items = names();
        const current = Math.max(0, items.indexOf(navigator.agent ?? ''));
        const agent =
          items.length === 1 ? items[0] : (await InputDialog.getItem({ title, items, current })).value;
        if (agent) await run(agent);
      }
    });
    const chatInTab = forAnAgent('Chat with an Agent', agent => app.commands.execute(OPEN_TAB, { agent }));

    addCommands(app, palette, services.host, {
      'show-agents': { label: 'Show Agents', run: () => go({ view: 'agents' }) },
      'show-backends': { label: 'Show Backends', run: () => go({ view: 'backends' }) },
      'new-agent': { label: 'New Agent', run: () => go({ view: 'new-agent' }) },
      'chat-with-agent': forAnAgent('Chat with an Agent', agent =>
        go({ view: 'chat', agent, missionId: null })
      ),
      launch: {
        label: 'Agent Chat',
        icon: timonIcon,
        run: () => (names().length ? chatInTab.run() : go({ view: 'agents' }))
      },
      'edit-agent': forAnAgent('Edit an Agent', agent => go({ view: 'edit-agent', agent })),
      'edit-docs': forAnAgent("Edit an Agent's Docs", agent =>
        go({ view: 'edit-agent', agent, tab: 'Docs' })
      ),
      'show-permissions': forAnAgent("Review an Agent's Permissions", agent =>
        go({ view: 'edit-agent', agent, tab: 'Permissions' })
      ),
      'delete-agent': forAnAgent('Delete an Agent', agent => navigator.deleteAgent(agent)),
      'stop-agent': forAnAgent("Stop an Agent's Conversations", agent => stopEverything(services, agent)),
      'stop-everything': { label: 'Stop Everything…', run: () => stopEverything(services) }
    });
    launcher?.add({ command: 'timon:launch', category: 'Other', rank: 4 });
  }
};
