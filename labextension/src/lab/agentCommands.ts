import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';

import type { Backend } from '../api/generated';
import { duplicateAgent, exportAgent, importAgents, renameAgent } from '../views/agents/actions';
import { stopEverything } from '../views/chat/session';
import { isFirstRun } from '../views/panel/firstRun';
import { SEARCH } from '../views/panel/listKeys';
import type { Route } from '../views/panel/navigator';
import type { Services } from '../views/services';
import { removeBackend } from '../views/setup/removeBackend';
import { agentsFor, CHAT } from '../views/stages/names';
import { addCommands, forOneOf, needing } from './commands';
import { timonIcon } from './icon';
import { IN_LAUNCHER, IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';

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
    const forAnAgent = (title: string, run: (agent: string) => unknown) =>
      forOneOf(names, title, run, () => navigator.agent);
    const backendsThat = (fit: (backend: Backend) => boolean) => () =>
      services.catalogue
        .get()
        .backends.filter(fit)
        .map(backend => backend.name);
    const talkers = () => agentsFor(services.catalogue.get().agents, CHAT).map(agent => agent.name);
    const forAChat = (run: (agent: string) => unknown) =>
      forOneOf(talkers, 'Chat with an Agent', run, () => navigator.agent);
    const chatInTab = forAChat(agent => app.commands.execute(OPEN_TAB, { agent }));

    addCommands(app, palette, services, {
      'show-agents': { label: 'Show Agents', run: () => go({ view: 'agents' }) },
      'show-backends': { label: 'Show Backends', run: () => go({ view: 'backends' }) },
      'chat-with-agent': forAChat(agent => go({ view: 'chat', agent, missionId: null })),
      launch: {
        label: 'Agent Chat',
        icon: timonIcon,
        run: () => (isFirstRun(services.catalogue.get()) ? go({ view: 'agents' }) : chatInTab.run())
      },
      'edit-agent': forAnAgent('Edit an Agent', agent => go({ view: 'edit-agent', agent })),
      'edit-docs': forAnAgent("Edit an Agent's Docs", agent =>
        go({ view: 'edit-agent', agent, tab: 'Identity' })
      ),
      'show-permissions': forAnAgent("Review an Agent's Permissions", agent =>
        go({ view: 'edit-agent', agent, tab: 'Permissions' })
      ),
      'edit-stages': forAnAgent("Edit an Agent's Stages", agent =>
        services.host.editAgent?.(agent, 'Stages')
      ),
      'show-agent-history': forAnAgent("Show an Agent's History", agent =>
        services.host.editAgent?.(agent, 'History')
      ),
      'search-agents': {
        label: 'Search Agents',
        async run() {
          await go({ view: 'agents' });
          requestAnimationFrame(() => panel.widget.node.querySelector<HTMLElement>(SEARCH)?.focus());
        }
      },
      'export-agent': forAnAgent('Export an Agent', agent => exportAgent(services, agent)),
      ...needing('agents:manage', {
        'new-agent': { label: 'New Agent', run: () => go({ view: 'new-agent' }) },
        'rename-agent': forAnAgent('Rename an Agent', agent => renameAgent(services, agent)),
        'duplicate-agent': forAnAgent('Duplicate an Agent', agent => duplicateAgent(services, agent)),
        'import-agents': { label: 'Import Agents…', run: () => importAgents(services) },
        'delete-agent': forAnAgent('Delete an Agent', agent => navigator.deleteAgent(agent))
      }),
      ...needing('agents:privileged-config', {
        'install-backend': forOneOf(
          backendsThat(backend => backend.installable && !backend.installed && !backend.forbidden),
          'Install a Backend',
          name => Promise.all([go({ view: 'backends' }), services.catalogue.install(name)])
        ),
        'remove-backend': forOneOf(
          backendsThat(backend => !backend.builtin && !backend.by_operator),
          'Remove a Backend',
          name => removeBackend(services, name)
        )
      }),
      ...needing('missions:run', {
        'stop-agent': forAnAgent("Stop an Agent's Conversations", agent => stopEverything(services, agent)),
        'stop-everything': { label: 'Stop Everything…', run: () => stopEverything(services) }
      })
    });
    launcher?.add({ command: 'timon:launch', ...IN_LAUNCHER, rank: 4 });
  }
};
