import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { UUID } from '@lumino/coreutils';

import { AgentEditor } from '../views/agents/AgentEditor';
import type { PageProps, PageTarget } from '../views/page';
import type { Services } from '../views/services';
import { addCommands } from './commands';
import { timonIcon } from './icon';
import { PageTab } from './pageTab';
import { IServices, OPEN_EDITOR } from './tokens';

const titleOf = ({ agent = '' }: PageTarget) => ({ label: `Edit ${agent}`, caption: `The agent ${agent}` });

export const editorsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:editors',
  description: 'Agent editors in the main area, one for each agent, and the command that saves an editor.',
  autoStart: true,
  requires: [IServices],
  optional: [ILayoutRestorer, ICommandPalette],
  activate(app, services: Services, restorer: ILayoutRestorer | null, palette: ICommandPalette | null) {
    const tracker = new WidgetTracker<PageTab>({ namespace: 'timon-editor' });
    const editorOf = (agent: string) => tracker.find(({ session }) => session.get().target.agent === agent);
    const change = ({ session }: PageTab, part: PageTarget) =>
      session.update({ target: { ...session.get().target, ...part } });

    const create = (target: PageTarget, id: string) => {
      // Its tabs keep their changes, so going from one to another asks nothing, as `onTarget` would.
      const View = ({ target: { agent = '', tab } }: PageProps) => (
        <AgentEditor
          name={agent}
          tab={tab}
          onTab={next => change(editor, { tab: next })}
          onDeleted={() => editor.dispose()}
          menu={[{ label: 'Chat with it', run: () => services.host.openChat?.({ agent, missionId: null }) }]}
        />
      );
      const editor: PageTab = new PageTab(services, View, id, { ...titleOf(target), icon: timonIcon });
      change(editor, target);
      editor.session.subscribe(() => {
        Object.assign(editor.title, titleOf(editor.session.get().target));
        void tracker.save(editor);
      });
      app.shell.add(editor, 'main');
      void tracker.add(editor);
      return editor;
    };

    app.commands.addCommand(OPEN_EDITOR, {
      label: 'Open an Agent in the Editor',
      describedBy: {
        args: {
          type: 'object',
          properties: { agent: { type: 'string' }, tab: { type: 'string' }, id: { type: 'string' } },
          required: ['agent']
        }
      },
      execute(args) {
        const { agent, tab, id } = args as { agent: string; tab?: string; id?: string };
        const editor = editorOf(agent) ?? create({ agent }, id ?? `timon-editor-${UUID.uuid4()}`);
        if (tab) change(editor, { tab });
        if (!id) app.shell.activateById(editor.id);
      }
    });
    void restorer?.restore(tracker, {
      command: OPEN_EDITOR,
      args: editor => ({ ...editor.session.get().target, id: editor.id }),
      name: editor => editor.id
    });

    // The palette takes the keyboard before it runs a command.
    let usedLast: HTMLElement | null = null;
    app.shell.node.addEventListener('focusin', ({ target }) => {
      if (target instanceof Element && !target.closest('.lm-CommandPalette'))
        usedLast = target.closest('[data-saved-by-key]');
    });
    const inSight = () => (usedLast?.offsetParent ? usedLast : null);
    addCommands(app, palette, services, {
      save: {
        label: "Save Timon's Editor",
        isEnabled: () => inSight() !== null,
        run: () =>
          inSight()?.dispatchEvent(
            new KeyboardEvent('keydown', { key: 's', ctrlKey: true, bubbles: true, cancelable: true })
          )
      }
    });
  }
};
