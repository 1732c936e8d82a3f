import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';

import { isRunning } from '../api/catalogue';
import type { Mission } from '../api/generated';
import { Missions } from '../views/missions/Missions';
import { type Filters, MissionsSession, NO_FILTERS } from '../views/missions/session';
import type { Services } from '../views/services';
import { addCommands, type Command, needing } from './commands';
import { missionsIcon } from './icon';
import { CATEGORY, IN_LAUNCHER, IServices, SHOW_MISSIONS } from './tokens';
import { ViewTab } from './viewTab';

const ID = 'timon-missions';

class MissionsTab extends ViewTab<MissionsSession> {
  protected view() {
    return <Missions session={this.session} />;
  }
}

export const missionsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:missions',
  description: 'The table of all missions.',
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
    const tracker = new WidgetTracker<MissionsTab>({ namespace: ID });
    const existing = () => tracker.find(() => true);

    const create = (filters: Partial<Filters> | undefined, selectedId: string | undefined) => {
      const session = new MissionsSession(services, filters, selectedId);
      const title = { label: 'Missions', caption: 'All missions', icon: missionsIcon };
      const tab = new MissionsTab(services, session, ID, title);
      app.shell.add(tab, 'main');
      void tracker.add(tab);
      session.subscribe(() => void tracker.save(tab));
      return tab;
    };

    app.commands.addCommand(SHOW_MISSIONS, {
      label: args => (args.isPalette ? 'Show Missions' : 'Missions'),
      caption: 'List, search and export all missions',
      icon: args => (args.isPalette ? undefined : missionsIcon),
      describedBy: {
        args: {
          type: 'object',
          properties: {
            filters: { type: 'object' },
            selectedId: { type: 'string' },
            restoring: { type: 'boolean' }
          }
        }
      },
      execute(args) {
        const { filters, selectedId, restoring } = args as {
          filters?: Partial<Filters>;
          selectedId?: string;
          restoring?: boolean;
        };
        const tab = existing() ?? create(filters, selectedId);
        if (filters) tab.session.filter({ ...NO_FILTERS, ...filters });
        if (!restoring) app.shell.activateById(ID);
      }
    });
    palette?.addItem({ command: SHOW_MISSIONS, category: CATEGORY, args: { isPalette: true } });
    launcher?.add({ command: SHOW_MISSIONS, ...IN_LAUNCHER, rank: 4.2 });
    void restorer?.restore(tracker, {
      command: SHOW_MISSIONS,
      args: ({ session }) => ({
        filters: session.get().filters,
        selectedId: session.get().selectedId,
        restoring: true
      }),
      name: () => ID
    });

    const visible = () => tracker.find(tab => tab.isVisible)?.session;
    const onSelected = (
      label: string,
      action: 'open' | 'stop' | 'export',
      applies: (mission: Mission | undefined) => boolean = Boolean
    ): Command => ({
      label,
      isEnabled: () => applies(visible()?.selected),
      run() {
        const session = visible();
        return session?.selected && applies(session.selected) && session[action](session.selected);
      }
    });
    addCommands(app, palette, services, {
      'clear-mission-filters': {
        label: 'Clear the Filters of the Missions Table',
        isEnabled: () => visible()?.isFiltered ?? false,
        run: () => visible()?.filter(NO_FILTERS)
      },
      'open-mission': onSelected("Open the Selected Mission's Chat", 'open'),
      'export-mission': onSelected('Export the Selected Mission as Markdown', 'export'),
      ...needing(
        'missions:run',
        {
          'stop-mission': onSelected('Stop the Selected Mission', 'stop', isRunning)
        },
        () => visible()?.selected?.owner
      )
    });
  }
};
