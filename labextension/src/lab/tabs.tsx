import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { UUID } from '@lumino/coreutils';

import { Chat } from '../views/chat/Chat';
import { ChatSession, type ChatTarget } from '../views/chat/session';
import type { MenuItem } from '../views/common/Popover';
import type { Host } from '../views/host';
import type { Services } from '../views/services';
import { timonIcon } from './icon';
import { type ChatTabs, IChatTabs, IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';
import { ViewTab } from './viewTab';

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
    this.session.subscribe(() => Object.assign(this.title, titleOf(this.session.target)));
  }

  async undock(): Promise<void> {
    this.panel.reveal();
    if (await this.panel.navigator.go({ view: 'chat', ...this.session.target })) this.close();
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

    const create = (target: ChatTarget, id: string) => {
      const tab = new ChatTab(services, panel, target, id);
      let saved = target;
      tab.session.subscribe(() => {
        const now = tab.session.target;
        if (now.missionId !== saved.missionId || now.agent !== saved.agent) void tracker.save(tab);
        saved = now;
      });
      app.shell.add(tab, 'main');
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
    return { current: () => currentTab()?.session ?? null, undock: async () => currentTab()?.undock() };
  }
};
