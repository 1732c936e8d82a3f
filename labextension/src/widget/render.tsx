import { createRoot } from 'react-dom/client';

import { Chat } from '../views/chat/Chat';
import { ChatSession } from '../views/chat/session';
import { TurnView } from '../views/chat/TurnView';
import { Root } from '../views/Root';
import type { Services } from '../views/services';

interface Traits {
  view: 'chat' | 'turn';
  agent: string;
  mission_id: string;
  turn: number;
}

/** The part of anywidget's model that is used here. */
interface WidgetModel {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, listener: () => void): void;
  off(event: string, listener: () => void): void;
}

export interface Renderer {
  render(context: { model: WidgetModel; el: HTMLElement }): () => void;
}

const CHANGES = ['change:view', 'change:agent', 'change:mission_id', 'change:turn'];

/** Keeps the notebook from taking the widget's keys and clipboard as commands for its cells. */
function shield(element: HTMLElement): void {
  element.dataset.lmSuppressShortcuts = 'true';
  for (const type of ['keydown', 'copy', 'cut', 'paste', 'drop']) {
    element.addEventListener(type, event => event.stopPropagation());
  }
}

function startSession(services: Services, model: WidgetModel): ChatSession {
  const session = new ChatSession(services, {
    agent: model.get('agent'),
    missionId: model.get('mission_id') || null
  });
  let reported = session.target.missionId;
  session.subscribe(() => {
    if (session.target.missionId === reported) return;
    reported = session.target.missionId;
    model.set('mission_id', reported ?? '');
    model.save_changes();
  });
  return session;
}

export function widgetRenderer(services: Services): Renderer {
  return {
    render({ model, el }) {
      const container = el.appendChild(document.createElement('div'));
      container.className = 'timon-widget';
      shield(container);
      const root = createRoot(container);
      let session: ChatSession | null = null;

      const show = () => {
        const [view, agent, missionId] = [model.get('view'), model.get('agent'), model.get('mission_id')];
        const shown = session?.target;
        if (view === 'chat' && shown?.agent === agent && (shown.missionId ?? '') === missionId) return;
        session?.dispose();
        session = view === 'chat' ? startSession(services, model) : null;
        container.dataset.view = view;
        root.render(
          <Root services={services}>
            {session ? (
              <Chat session={session} />
            ) : (
              <TurnView agent={agent} missionId={missionId} turn={model.get('turn')} />
            )}
          </Root>
        );
      };
      show();
      for (const change of CHANGES) model.on(change, show);
      return () => {
        for (const change of CHANGES) model.off(change, show);
        session?.dispose();
        root.unmount();
      };
    }
  };
}
