import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { MimeData, UUID } from '@lumino/coreutils';
import { Drag } from '@lumino/dragdrop';

import { Chat } from '../views/chat/Chat';
import { ChatSession, type ChatTarget, isSameChat } from '../views/chat/session';
import type { MenuItem } from '../views/common/Popover';
import type { Host } from '../views/host';
import type { Services } from '../views/services';
import { timonIcon } from './icon';
import { type ChatTabs, IChatTabs, IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';
import { ViewTab } from './viewTab';

/** What Lab's dock takes in a drop. */
const WIDGET_FACTORY = 'application/vnd.lumino.widget-factory';

const titleOf = ({ agent }: ChatTarget) => ({ label: agent, caption: `Chat with ${agent}` });

class ChatTab extends ViewTab<ChatSession> {
  private readonly host: Host;

  constructor(
    services: Services,
    private readonly panel: SidePanel,
    target: ChatTarget,
    id: string
  ) {
    super(services, new ChatSession(services, target), id, { ...titleOf(target), icon: timonIcon });
    this.host = services.host;
    this.node.tabIndex = -1;
    this.node.style.outline = 'none';
    this.session.subscribe(() => Object.assign(this.title, titleOf(this.session.target)));
  }

  async undock(): Promise<void> {
    if (!(await this.session.mayLeave())) return;
    this.panel.reveal();
    if (await this.panel.navigator.go({ view: 'chat', ...this.session.target })) this.dispose();
  }

  /** One who may only read has no message box, and Lab's current tab is the one with the keyboard. */
  protected override onActivateRequest(): void {
    if (!this.node.contains(document.activeElement)) this.node.focus();
    super.onActivateRequest();
  }

  protected view() {
    const { host, session } = this;
    const menu: MenuItem[] = [
      { label: 'Move to the side panel', run: () => this.undock() },
      { label: 'Edit the agent', run: () => host.editAgent?.(session.target.agent) }
    ];
    return <Chat session={session} menu={menu} />;
  }
}

export const tabsPlugin: JupyterFrontEndPlugin<ChatTabs> = {
  id: 'timon-lab:tabs',
  description: 'Chats docked in the main area.',
  autoStart: true,
  provides: IChatTabs,
  requires: [IServices, ISidePanel],
  optional: [ILayoutRestorer],
  activate(app, services: Services, panel: SidePanel, restorer: ILayoutRestorer | null) {
    const tracker = new WidgetTracker<ChatTab>({ namespace: 'timon-chat' });

    const create = (target: ChatTarget, id: string, activate = true) => {
      const tab = new ChatTab(services, panel, target, id);
      let saved = target;
      tab.session.subscribe(() => {
        const now = tab.session.target;
        if (now.missionId !== saved.missionId || now.agent !== saved.agent) void tracker.save(tab);
        saved = now;
      });
      app.shell.add(tab, 'main', { activate });
      void tracker.add(tab);
      return tab;
    };

    app.commands.addCommand(OPEN_TAB, {
      label: 'Open a Chat in a Tab',
      describedBy: {
        args: {
          type: 'object',
          properties: {
            agent: { type: 'string' },
            missionId: { type: ['string', 'null'] },
            id: { type: 'string' }
          },
          required: ['agent']
        }
      },
      execute(args) {
        const {
          agent,
          missionId = null,
          id
        } = args as { agent: string; missionId?: string | null; id?: string };
        const existing = id
          ? undefined
          : tracker.find(tab => missionId !== null && tab.session.target.missionId === missionId);
        const tab = existing ?? create({ agent, missionId }, id ?? `timon-chat-${UUID.uuid4()}`);
        if (!id) app.shell.activateById(tab.id);
      }
    });
    void restorer?.restore(tracker, {
      command: OPEN_TAB,
      args: tab => ({ ...tab.session.target, id: tab.id }),
      name: tab => tab.id
    });

    const currentTab = () => (app.shell.currentWidget instanceof ChatTab ? app.shell.currentWidget : null);
    const holding = (target: ChatTarget) => tracker.find(tab => isSameChat(tab.session.target, target));
    return {
      current: () => currentTab()?.session ?? null,
      undock: async () => currentTab()?.undock(),
      visible: () => tracker.filter(tab => tab.isVisible).map(tab => tab.session),
      reveal(target) {
        const tab = holding(target);
        if (tab) app.shell.activateById(tab.id);
        return Boolean(tab);
      },
      async drag(target, { clientX, clientY }) {
        const mimeData = new MimeData();
        mimeData.setData(
          WIDGET_FACTORY,
          () => holding(target) ?? create(target, `timon-chat-${UUID.uuid4()}`, false)
        );
        const dragImage = document.createElement('div');
        Object.assign(dragImage, { className: 'timon-working-carried', textContent: target.agent });
        const drag = new Drag({ mimeData, dragImage, proposedAction: 'move', supportedActions: 'move' });
        if ((await drag.start(clientX, clientY)) === 'none') return;
        const { route } = panel.navigator.get();
        if (route.view === 'chat' && isSameChat(route, target)) await panel.navigator.go({ view: 'agents' });
      }
    };
  }
};
