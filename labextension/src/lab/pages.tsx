import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';
import { LabIcon } from '@jupyterlab/ui-components';
import type { ComponentType } from 'react';

import { AccountsPage } from '../views/accounts/AccountsPage';
import { BackupsPage } from '../views/backups/BackupsPage';
import { BoardPage } from '../views/board/BoardPage';
import { ICONS, type IconName } from '../views/common/icons';
import { GraphPage } from '../views/graph/GraphPage';
import { InboxPage } from '../views/inbox/InboxPage';
import { NotificationsPage } from '../views/inbox/NotificationsPage';
import { InjectionsPage } from '../views/injections/InjectionsPage';
import { MemoryPage } from '../views/memory/MemoryPage';
import { RolesPage } from '../views/organisation/RolesPage';
import { PipelinesPage } from '../views/pipelines/PipelinesPage';
import { PluginsPage } from '../views/plugins/PluginsPage';
import { PolicyPage } from '../views/policy/PolicyPage';
import { SkillReadsPage } from '../views/reads/SkillReadsPage';
import { RoutinesPage } from '../views/routines/RoutinesPage';
import { ServersPage } from '../views/servers/ServersPage';
import { SkillsPage } from '../views/skills/SkillsPage';
import { TriggersPage } from '../views/triggers/TriggersPage';
import { VaultPage } from '../views/vault/VaultPage';
import { WorkflowsPage } from '../views/workflows/WorkflowsPage';
import type { PageName, PageProps, PageTarget } from '../views/page';
import type { Services } from '../views/services';
import { PageTab } from './pageTab';
import { CATEGORY, IN_LAUNCHER, IServices } from './tokens';

interface Page {
  label: string;
  icon: IconName;
  View: ComponentType<PageProps>;
  inLauncher?: boolean;
}

const PAGES: Record<PageName, Page> = {
  board: { label: 'Board', icon: 'board', View: BoardPage, inLauncher: true },
  graph: { label: 'Agents Graph', icon: 'hierarchy', View: GraphPage, inLauncher: true },
  routines: { label: 'Routines', icon: 'clock', View: RoutinesPage },
  triggers: { label: 'Triggers', icon: 'bolt', View: TriggersPage },
  skills: { label: 'Skills', icon: 'spark', View: SkillsPage, inLauncher: true },
  injections: { label: 'Agent Injections', icon: 'layers', View: InjectionsPage, inLauncher: true },
  'skill-reads': { label: 'Skill Reads', icon: 'bars', View: SkillReadsPage },
  servers: { label: 'MCP Servers', icon: 'plug', View: ServersPage },
  memory: { label: 'Memory', icon: 'bookmark', View: MemoryPage },
  inbox: { label: 'Inbox', icon: 'inbox', View: InboxPage },
  notifications: { label: 'Notifications', icon: 'bell', View: NotificationsPage },
  pipelines: { label: 'Pipelines', icon: 'pipeline', View: PipelinesPage },
  workflows: { label: 'Workflows', icon: 'workflow', View: WorkflowsPage, inLauncher: true },
  vault: { label: 'Vault and Profiles', icon: 'key', View: VaultPage },
  roles: { label: 'Roles and Projects', icon: 'people', View: RolesPage },
  accounts: { label: 'Accounts', icon: 'people', View: AccountsPage },
  policy: { label: 'Policy', icon: 'lock', View: PolicyPage },
  plugins: { label: 'Plugins', icon: 'puzzle', View: PluginsPage },
  trash: { label: 'Backups and Trash', icon: 'remove', View: BackupsPage }
};

export const pagesPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:pages',
  description: 'The pages that the panel’s menu leads to.',
  autoStart: true,
  requires: [IServices],
  optional: [ILayoutRestorer, ICommandPalette, ILauncher],
  activate(
    app,
    services: Services,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null
  ) {
    for (const [name, { label, View, inLauncher, ...page }] of Object.entries(PAGES)) {
      const [id, command] = [`timon-${name}`, `timon:show-${name}`];
      const icon = new LabIcon({ name: `timon-lab:${name}`, svgstr: ICONS[page.icon] });
      const tracker = new WidgetTracker<PageTab>({ namespace: id });
      app.commands.addCommand(command, {
        label: args => (args.isPalette ? `Show ${label}` : label),
        icon: args => (args.isPalette ? undefined : icon),
        describedBy: {
          args: {
            type: 'object',
            properties: {
              target: { type: 'object' },
              restoring: { type: 'boolean' },
              merging: { type: 'boolean' }
            }
          }
        },
        async execute({ target, restoring, merging }) {
          let tab = tracker.find(() => true);
          if (!tab) {
            const made = (tab = new PageTab(services, View, id, { label, caption: label, icon }));
            made.session.subscribe(() => void tracker.save(made));
            app.shell.add(made, 'main');
            await tracker.add(made);
          }
          if (!restoring) app.shell.activateById(id);
          if (target)
            await tab.session.go({ ...(merging ? tab.session.get().target : {}), ...(target as PageTarget) });
        }
      });
      palette?.addItem({ command, category: CATEGORY, args: { isPalette: true } });
      if (inLauncher) launcher?.add({ command, ...IN_LAUNCHER, rank: 4.4 });
      void restorer?.restore(tracker, {
        command,
        args: tab => ({ target: tab.session.get().target, restoring: true }),
        name: () => id
      });
    }
  }
};
