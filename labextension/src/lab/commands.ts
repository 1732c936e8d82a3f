import type { JupyterFrontEnd } from '@jupyterlab/application';
import { type ICommandPalette, InputDialog } from '@jupyterlab/apputils';
import type { LabIcon } from '@jupyterlab/ui-components';

import type { Host } from '../views/host';
import { attempt } from '../views/services';
import { CATEGORY } from './tokens';

export interface Command {
  label: string;
  icon?: LabIcon;
  isEnabled?: () => boolean;
  isToggled?: () => boolean;
  run: () => unknown;
}

/** A command that first asks which one is meant, if there is a choice. */
export function forOneOf(
  names: () => string[],
  title: string,
  run: (name: string) => unknown,
  preferred?: () => string | null | undefined
): Command {
  return {
    label: `${title}…`,
    isEnabled: () => names().length > 0,
    async run() {
      const items = names();
      const current = Math.max(0, items.indexOf(preferred?.() ?? ''));
      const name = items.length > 1 ? (await InputDialog.getItem({ title, items, current })).value : items[0];
      if (name) await run(name);
    }
  };
}

/** Adds each as `timon:NAME`, to the palette too. A failure is shown as a toast. */
export function addCommands(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  host: Host,
  commands: Record<string, Command>
): void {
  for (const [name, { run, ...appearance }] of Object.entries(commands)) {
    const command = `timon:${name}`;
    app.commands.addCommand(command, {
      ...appearance,
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => attempt(host, run)
    });
    palette?.addItem({ command, category: CATEGORY });
  }
}
