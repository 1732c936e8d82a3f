import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IStateDB } from '@jupyterlab/statedb';
import { ReactWidget } from '@jupyterlab/ui-components';
import { SplitPanel, type Widget } from '@lumino/widgets';
import type { ReactElement } from 'react';

import type { ChatSession } from '../views/chat/session';
import { Navigator, type Route } from '../views/panel/navigator';
import { Panel } from '../views/panel/Panel';
import { Root } from '../views/Root';
import type { Services } from '../views/services';
import { timonIcon } from './icon';
import { IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';

const ID = 'timon-panel';
const STATE_KEY = 'timon-lab:panel';
const FIRST_WIDTH_PX = 360;

/** Lab opens a side panel at its narrowest, which is cramped for a chat. */
function widen(widget: Widget): void {
  let column = widget;
  while (
    column.parent &&
    !(column.parent instanceof SplitPanel && column.parent.orientation === 'horizontal')
  ) {
    column = column.parent;
  }
  if (!(column.parent instanceof SplitPanel)) return;
  const { widgets } = column.parent;
  const widths = widgets.map(each => (each.isHidden ? 0 : each.node.offsetWidth));
  const widest = Math.max(...widths);
  const extra = FIRST_WIDTH_PX - column.node.offsetWidth;
  if (extra <= 0 || widest < 2 * FIRST_WIDTH_PX) return;
  column.parent.setRelativeSizes(
    widths.map((width, index) =>
      widgets[index] === column ? width + extra : width === widest ? width - extra : width
    )
  );
}

class PanelWidget extends ReactWidget {
  constructor(private readonly content: ReactElement) {
    super();
  }

  /** So that the list's keys work as soon as the panel is opened. */
  protected override onActivateRequest(): void {
    if (this.node.contains(document.activeElement) || !this.node.querySelector('.timon-agents')) return;
    this.node.querySelector<HTMLElement>('.timon-view')?.focus();
  }

  protected render() {
    return this.content;
  }
}

export const panelPlugin: JupyterFrontEndPlugin<SidePanel> = {
  id: 'timon-lab:panel',
  description: 'The side panel with the agents and their chats.',
  autoStart: true,
  provides: ISidePanel,
  requires: [IServices],
  optional: [ILayoutRestorer, IStateDB],
  activate(app, services: Services, restorer: ILayoutRestorer | null, state: IStateDB | null) {
    const navigator = new Navigator(services);
    const dock = async (session: ChatSession) => {
      if (!(await session.mayLeave())) return;
      await app.commands.execute(OPEN_TAB, { ...session.target });
      navigator.show({ view: 'agents' });
    };
    const widget = new PanelWidget(
      <Root services={services}>
        <Panel navigator={navigator} onDock={dock} />
      </Root>
    );
    widget.id = ID;
    widget.title.icon = timonIcon;
    widget.title.caption = 'Timon agents';
    widget.node.setAttribute('role', 'region');
    widget.node.setAttribute('aria-label', widget.title.caption);
    // On the right, Lab's toasts would cover the message box.
    app.shell.add(widget, 'left', { rank: 150 });
    restorer?.add(widget, ID);
    const reveal = () => app.shell.activateById(ID);

    const restore = async (database: IStateDB) => {
      const saved = (await database.fetch(STATE_KEY)) as Route | undefined;
      const save = () => void database.save(STATE_KEY, { ...navigator.get().route });
      if (saved) navigator.show(saved, { focus: false });
      navigator.subscribe(save);
      if (saved) return;
      // The panel opens by itself once in a workspace, so that a new user finds it.
      await app.restored;
      reveal();
      requestAnimationFrame(() => widen(widget));
      save();
    };
    if (state) void restore(state);
    return { widget, navigator, reveal, dock };
  }
};
