import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';

import { isRunning } from '../api/catalogue';
import type { ChatSession } from '../views/chat/session';
import type { Services } from '../views/services';
import { addCommands, type Command } from './commands';
import { type ChatTabs, IChatTabs, IServices, ISidePanel, OPEN_TAB, type SidePanel } from './tokens';

export const chatCommandsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:chat-commands',
  description: 'Commands for the chat that was used last.',
  autoStart: true,
  requires: [IServices, ISidePanel, IChatTabs],
  optional: [ICommandPalette],
  activate(app, services: Services, panel: SidePanel, tabs: ChatTabs, palette: ICommandPalette | null) {
    const inPanel = () => panel.navigator.get().session;
    let panelUsedLast = false;
    app.shell.node.addEventListener('focusin', ({ target }) => {
      if (target instanceof Element && target.closest('.timon'))
        panelUsedLast = panel.widget.node.contains(target);
    });
    const current = () => (panelUsedLast ? (inPanel() ?? tabs.current()) : (tabs.current() ?? inPanel()));

    const onChat = (
      label: string,
      run: (chat: ChatSession) => unknown,
      applies: (chat: ChatSession) => unknown = () => true
    ): Command => ({
      label,
      isEnabled() {
        const chat = current();
        return chat !== null && Boolean(applies(chat));
      },
      run() {
        const chat = current();
        if (chat && chat === inPanel()) panel.reveal();
        return chat && applies(chat) && run(chat);
      }
    });
    const answering = (label: string, answer: string) =>
      onChat(
        label,
        chat => services.client.call('request.answer', { request_id: chat.openCard?.id ?? '', answer }),
        // Nothing is allowed unseen.
        chat =>
          chat.openCard?.kind === 'permission' &&
          chat.openCard.answers.includes(answer) &&
          (chat !== inPanel() || panel.widget.isVisible)
      );
    const moveToTab = async (chat: ChatSession) => {
      await app.commands.execute(OPEN_TAB, { ...chat.target });
      panel.navigator.show({ view: 'agents' });
    };
    const started = (chat: ChatSession) => chat.mission;
    const running = (chat: ChatSession) => isRunning(chat.mission);

    addCommands(app, palette, services.host, {
      'focus-chat': onChat('Go to the Message Box', chat => chat.focus()),
      'new-conversation': onChat('New Conversation', chat => chat.startNew()),
      'move-to-tab': onChat('Move the Chat to a Tab', moveToTab, chat => chat === inPanel()),
      send: onChat('Send the Message', chat => chat.send()),
      'interrupt-and-send': onChat(
        'Interrupt and Send the Message',
        chat => chat.send({ interrupt: true }),
        running
      ),
      'attach-cell': onChat('Attach the Active Cell to the Chat', chat => chat.attachActiveCell()),
      'attach-files': onChat('Attach Files to the Chat…', chat => chat.attachFiles()),
      allow: answering('Allow the Open Request', 'allow'),
      'allow-session': answering('Allow the Open Request for This Session', 'allow_session'),
      'allow-always': answering('Always Allow the Open Request', 'allow_always'),
      deny: answering('Deny the Open Request', 'deny'),
      stop: onChat("Stop the Agent's Turn", chat => chat.stop(), running),
      kill: onChat("Kill the Agent's Processes…", chat => chat.kill(), started),
      close: onChat('Close the Conversation', chat => chat.close(), started)
    });
  }
};
