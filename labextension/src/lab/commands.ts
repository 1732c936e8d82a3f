import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ICommandPalette } from '@jupyterlab/apputils';
import type { LabIcon } from '@jupyterlab/ui-components';

import { lackOf, missingRight } from '../views/common/rights';
import { attempt, type Services } from '../views/services';
import { askWhich } from './dialogs';
import { CATEGORY } from './tokens';

export interface Command {
  label: string;
  icon?: LabIcon;
  isEnabled?: () => boolean;
  isToggled?: () => boolean;
  /** Without this right it is disabled, and its label names the right. */
  needs?: string;
  /** The account whose mission it would act on now. */
  owner?: () => string | undefined;
  run: () => unknown;
}

/** Commands that all take one right. */
export function needing(
  needs: string,
  commands: Record<string, Command>,
  owner?: Command['owner']
): Record<string, Command> {
  return Object.fromEntries(
    Object.entries(commands).map(([name, each]) => [name, { ...each, needs, owner }])
  );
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
      const name = items.length > 1 ? await askWhich(title, items, current) : items[0];
      if (name) await run(name);
    }
  };
}

/** Adds each as `timon:NAME`, to the palette too. A failure is shown as a toast. */
export function addCommands(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  { catalogue, host }: Services,
  commands: Record<string, Command>
): void {
  let { me } = catalogue.get();
  catalogue.subscribe(() => {
    if (me === catalogue.get().me) return;
    ({ me } = catalogue.get());
    for (const [name, { needs }] of Object.entries(commands))
      if (needs) app.commands.notifyCommandChanged(`timon:${name}`);
  });
  for (const [name, { label, isEnabled, needs, owner, run, ...appearance }] of Object.entries(commands)) {
    const command = `timon:${name}`;
    const wanted = () => ({ needs, owner: owner?.() });
    const missing = () => missingRight(me, wanted());
    app.commands.addCommand(command, {
      ...appearance,
      // The palette and the menus show no tooltip.
      label: () => (missing() ? `${label} (needs ${missing()})` : label),
      isEnabled: () => !missing() && (isEnabled?.() ?? true),
      describedBy: { args: { type: 'object', properties: {} } },
      execute() {
        const lacking = lackOf(me, wanted());
        if (lacking) host.reportError(lacking);
        else attempt(host, run);
      }
    });
    palette?.addItem({ command, category: CATEGORY });
  }
}
