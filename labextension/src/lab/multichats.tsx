import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, InputDialog, WidgetTracker } from '@jupyterlab/apputils';
import { ILauncher } from '@jupyterlab/launcher';
import { UUID } from '@lumino/coreutils';

import { Multichat } from '../views/multichat/Multichat';
import { deleteTemplate, MultichatSession, type MultichatTarget } from '../views/multichat/session';
import type { Services } from '../views/services';
import { addCommands, type Command, forOneOf, needing } from './commands';
import { multichatIcon } from './icon';
import {
  CATEGORY,
  IN_LAUNCHER,
  IMultichatTabs,
  IServices,
  type MultichatTabs,
  OPEN_MULTICHAT
} from './tokens';
import { ViewTab } from './viewTab';

class MultichatTab extends ViewTab<MultichatSession> {
  protected view() {
    return <Multichat session={this.session} />;
  }
}

export const multichatsPlugin: JupyterFrontEndPlugin<MultichatTabs> = {
  id: 'timon-lab:multichats',
  description: 'Tabs that send one message to several agents.',
  autoStart: true,
  provides: IMultichatTabs,
  requires: [IServices],
  optional: [ILayoutRestorer, ICommandPalette, ILauncher],
  activate(
    app,
    services: Services,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    launcher: ILauncher | null
  ) {
    const tracker = new WidgetTracker<MultichatTab>({ namespace: 'timon-multichat' });

    const create = (target: MultichatTarget, id: string) => {
      const session = new MultichatSession(services, target, id);
      const title = { label: 'Multichat', caption: target.agents.join(', '), icon: multichatIcon };
      const tab = new MultichatTab(services, session, id, title);
      let saved = JSON.stringify(session.target);
      session.subscribe(() => {
        if (JSON.stringify(session.target) === saved) return;
        saved = JSON.stringify(session.target);
        tab.title.caption = session.target.agents.join(', ');
        void tracker.save(tab);
      });
      app.shell.add(tab, 'main');
      void tracker.add(tab);
      return tab;
    };

    app.commands.addCommand(OPEN_MULTICHAT, {
      label: args => (args.isPalette ? 'New Multichat' : 'Multichat'),
      caption: 'Ask several agents side by side',
      icon: args => (args.isPalette ? undefined : multichatIcon),
      describedBy: {
        args: {
          type: 'object',
          properties: {
            agents: { type: 'array', items: { type: 'string' } },
            missionIds: { type: 'object' },
            id: { type: 'string' }
          }
        }
      },
      execute(args) {
        const { agents = [], missionIds = {}, id } = args as Partial<MultichatTarget> & { id?: string };
        const tab = create({ agents, missionIds }, id ?? `timon-multichat-${UUID.uuid4()}`);
        if (!id) app.shell.activateById(tab.id);
      }
    });
    palette?.addItem({ command: OPEN_MULTICHAT, category: CATEGORY, args: { isPalette: true } });
    launcher?.add({ command: OPEN_MULTICHAT, ...IN_LAUNCHER, rank: 4.1 });
    void restorer?.restore(tracker, {
      command: OPEN_MULTICHAT,
      args: tab => ({ ...tab.session.target, id: tab.id }),
      name: tab => tab.id
    });

    const current = () =>
      app.shell.currentWidget instanceof MultichatTab ? app.shell.currentWidget.session : null;
    const onMultichat = (
      label: string,
      run: (session: MultichatSession) => unknown,
      applies: (session: MultichatSession) => unknown = () => true
    ): Command => {
      const subject = () => [current()].find(session => session && applies(session));
      return {
        label,
        isEnabled: () => Boolean(subject()),
        run() {
          const session = subject();
          return session && run(session);
        }
      };
    };
    const templates = () => services.catalogue.get().templates;
    const names = () => templates().map(template => template.name);
    const lacking = (session: MultichatSession) =>
      session.get().columns.filter(column => session.get().unsent[column.target.agent]);

    addCommands(app, palette, services, {
      'choose-agents': onMultichat("Choose the Multichat's Agents…", session => session.goTo('agents')),
      'open-template': forOneOf(names, 'Open a Multichat Template', name =>
        app.commands.execute(OPEN_MULTICHAT, { agents: templates().find(each => each.name === name)?.agents })
      ),
      ...needing('agents:manage', {
        'save-template': onMultichat(
          'Save the Multichat as a Template…',
          async session => {
            const { value } = await InputDialog.getText({ title: 'Save as a Template', label: 'Name' });
            if (value !== null) await session.saveTemplate(value);
          },
          session => session.target.agents.length
        ),
        'delete-template': forOneOf(names, 'Delete a Multichat Template', name =>
          deleteTemplate(services, name)
        )
      }),
      ...needing('missions:run', {
        'send-again': onMultichat(
          'Send Again to the Agents That Missed a Message',
          async session => {
            for (const column of lacking(session)) await session.resend(column);
          },
          session => lacking(session).length
        )
      })
    });
    return { current };
  }
};
