import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';
import { LabIcon } from '@jupyterlab/ui-components';

import { ICONS } from '../views/common/icons';
import type { PageTarget } from '../views/page';
import { halvesOf } from '../views/plugins/halves';
import { PluginsOwnPage } from '../views/plugins/PluginsOwnPage';
import type { Services } from '../views/services';
import { PageTab } from './pageTab';
import { CATEGORY, IN_LAUNCHER, IServices } from './tokens';

const COMMAND = 'timon:show-plugin-page';
const icon = new LabIcon({ name: 'timon-lab:plugin-page', svgstr: ICONS.puzzle });

export const pluginPagesPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:plugin-pages',
  description: 'The pages that Timon’s plugins add.',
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
    const store = halvesOf(services);
    const tracker = new WidgetTracker<PageTab>({ namespace: 'timon-plugin-page' });
    const titleOf = ({ plugin, page }: PageTarget) =>
      store
        .get()
        .halves.find(each => each.plugin === plugin)
        ?.pages.find(each => each.id === page)?.title;

    app.commands.addCommand(COMMAND, {
      label: args => `${args.isPalette ? 'Show ' : ''}${titleOf(args as PageTarget) ?? 'a Plugin’s Page'}`,
      icon: args => (args.isPalette ? undefined : icon),
      describedBy: {
        args: {
          type: 'object',
          properties: { plugin: { type: 'string' }, page: { type: 'string' }, restoring: { type: 'boolean' } }
        }
      },
      async execute(args) {
        const { plugin = '', page = '' } = args as PageTarget;
        const [id, label] = [
          `timon-plugin-${plugin}/${encodeURIComponent(page)}`,
          titleOf({ plugin, page }) ?? page
        ];
        if (!tracker.find(each => each.id === id)) {
          const tab = new PageTab(services, PluginsOwnPage, id, {
            label,
            caption: `From the plugin ${plugin}`,
            icon
          });
          tab.session.update({ target: { plugin, page } });
          app.shell.add(tab, 'main');
          await tracker.add(tab);
        }
        if (!args.restoring) app.shell.activateById(id);
      }
    });
    store.showPage = (plugin, page) => app.commands.execute(COMMAND, { plugin, page });
    void restorer?.restore(tracker, {
      command: COMMAND,
      args: tab => ({ ...tab.session.get().target, restoring: true }),
      name: tab => tab.id
    });

    let offered: ({ dispose(): void } | undefined)[] = [];
    store.subscribe(() => {
      for (const each of offered) each?.dispose();
      const targets = store
        .get()
        .halves.flatMap(({ plugin, pages }) => pages.map(({ id }) => ({ plugin, page: id })));
      offered = targets.flatMap(args => [
        palette?.addItem({ command: COMMAND, category: CATEGORY, args: { ...args, isPalette: true } }),
        launcher?.add({ command: COMMAND, ...IN_LAUNCHER, rank: 4.5, args })
      ]);
      tracker.forEach(({ title, session }) => (title.label = titleOf(session.get().target) ?? title.label));
    });
  }
};
