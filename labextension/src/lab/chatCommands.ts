import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';

import { isRunning } from '../api/catalogue';
import type { ChatSession } from '../views/chat/session';
import type { MultichatSession } from '../views/multichat/session';
import type { Services } from '../views/services';
import { addCommands, type Command, needing } from './commands';
import {
  type ChatTabs,
  IChatTabs,
  IMultichatTabs,
  IServices,
  ISidePanel,
  type MultichatTabs,
  type SidePanel
} from './tokens';

export const chatCommandsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:chat-commands',
  description: 'Commands for the chat that was used last.',
  autoStart: true,
  requires: [IServices, ISidePanel, IChatTabs, IMultichatTabs],
  optional: [ICommandPalette],
  activate(
    app,
    services: Services,
    panel: SidePanel,
    tabs: ChatTabs,
    multichats: MultichatTabs,
    palette: ICommandPalette | null
  ) {
    const inPanel = () => panel.navigator.get().session;
    let panelUsedLast = false;
    app.shell.node.addEventListener('focusin', ({ target }) => {
      if (target instanceof Element && target.closest('.timon'))
        panelUsedLast = panel.widget.node.contains(target);
    });
    const multichat = () => (panelUsedLast && inPanel() ? null : multichats.current());
    const single = () => (panelUsedLast ? (inPanel() ?? tabs.current()) : (tabs.current() ?? inPanel()));
    const current = () => (multichat() ? (multichat()?.active ?? null) : single());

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
        if (!chat || !applies(chat)) return;
        if (chat === inPanel()) panel.reveal();
        return run(chat);
      }
    });
    /** In a Multichat it acts on the one message box, or on all the columns. */
    const onWhole = (
      label: string,
      run: (chat: ChatSession | MultichatSession) => unknown,
      applies?: (chat: ChatSession) => unknown
    ): Command => {
      const command = onChat(label, run, applies);
      const fits = (whole: MultichatSession) => !applies || whole.get().columns.some(applies);
      return {
        label,
        isEnabled() {
          const whole = multichat();
          return whole ? fits(whole) : (command.isEnabled?.() ?? true);
        },
        run() {
          const whole = multichat();
          return whole ? fits(whole) && run(whole) : command.run();
        }
      };
    };
    const answering = (label: string, answer: string) =>
      onChat(
        label,
        chat => services.client.call('request.answer', { request_id: chat.openCard?.id ?? '', answer }),
        // Nothing is allowed unseen.
        chat =>
          chat.openCard?.kind === 'permission' &&
          chat.openCard.answers.includes(answer) &&
          // An answer that is remembered is the mission's own account's to give.
          (!answer.startsWith('allow_') || chat.openCard.owner === services.catalogue.get().me?.account) &&
          (chat !== inPanel() || panel.widget.isVisible)
      );
    const onLastCode = (label: string, run: (code: string) => unknown) =>
      onChat(
        label,
        chat => run(chat.lastCode ?? ''),
        chat => chat.lastCode
      );
    const { host } = services;
    const started = (chat: ChatSession) => chat.mission;
    const running = (chat: ChatSession) => isRunning(chat.mission);

    addCommands(app, palette, services, {
      'focus-chat': onWhole('Go to the Message Box', chat => chat.focus()),
      'new-conversation': { ...onWhole('New Conversation', chat => chat.startNew()), needs: 'missions:run' },
      'move-to-tab': onChat(
        'Move the Chat to a Tab',
        chat => panel.dock(chat),
        chat => chat === inPanel()
      ),
      'move-to-panel': {
        label: 'Move the Chat to the Side Panel',
        isEnabled: () => tabs.current() !== null,
        run: () => tabs.undock()
      },
      'switch-conversation': onChat('Switch the Conversation…', chat => chat.goTo('conversations')),
      'show-usage': onChat('Show Context, Tokens and Cost', chat => chat.goTo('usage'), started),
      'toggle-injections': onChat('Show or Hide Injections Beside the Chat', chat => chat.togglePane()),
      'copy-mission-id': onChat('Copy the Mission ID', chat => chat.copyId(), started),
      'export-chat': onChat('Export the Conversation as Markdown', chat => chat.export(), started),
      'copy-code': onLastCode('Copy the Last Code Block', code => host.copy(code)),
      'insert-code': onLastCode('Insert the Last Code Block as a Cell', code =>
        host.notebook?.insertCell(code)
      ),
      'replace-cell': onLastCode('Replace the Active Cell with the Last Code Block', code =>
        host.notebook?.replaceCell(code)
      ),
      'focus-card': onChat(
        'Go to the Open Card',
        chat => chat.goTo('card'),
        chat => chat.openCard
      ),
      ...needing(
        'missions:run',
        {
          'choose-model': onChat('Choose the Model and Thinking…', chat => chat.goTo('model')),
          'renew-mission': onChat(
            'Go On in a New Mission, with the Present Prompt',
            chat => chat.renew(true),
            started
          ),
          send: onWhole('Send the Message', chat => chat.send()),
          'interrupt-and-send': onWhole(
            'Interrupt and Send the Message',
            chat => chat.send({ interrupt: true }),
            running
          ),
          withdraw: onWhole(
            'Withdraw the Last Queued Message',
            chat => chat.withdraw(),
            chat => chat.mission?.queued.length
          ),
          'attach-cell': onWhole('Attach the Active Cell to the Chat', chat => chat.attachActiveCell()),
          'attach-files': onWhole('Attach Files to the Chat…', chat => chat.attachFiles()),
          allow: answering('Allow the Open Request', 'allow'),
          'allow-session': answering('Allow the Open Request for This Session or Map', 'allow_session'),
          'allow-always': answering('Always Allow the Open Request', 'allow_always'),
          deny: answering('Deny the Open Request', 'deny'),
          stop: onWhole("Stop the Agent's Turn", chat => chat.stop(), running),
          kill: onChat("Kill the Agent's Processes…", chat => chat.kill(), started),
          close: onChat('Close the Conversation', chat => chat.close(), started)
        },
        () => current()?.mission?.owner
      )
    });
    app.contextMenu.addItem({ command: 'timon:attach-cell', selector: '.jp-Notebook .jp-Cell' });
  }
};
