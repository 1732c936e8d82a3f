import { createRoot } from 'react-dom/client';

import { BoardPage } from '../views/board/BoardPage';
import { Chat } from '../views/chat/Chat';
import { ChatSession } from '../views/chat/session';
import { TurnView } from '../views/chat/TurnView';
import { GraphPage } from '../views/graph/GraphPage';
import { InjectionsPage } from '../views/injections/InjectionsPage';
import { PipelinesPage } from '../views/pipelines/PipelinesPage';
import { SkillReadsPage } from '../views/reads/SkillReadsPage';
import { Root } from '../views/Root';
import { RoutinesPage } from '../views/routines/RoutinesPage';
import type { Services } from '../views/services';
import { WorkingRows } from '../views/working/WorkingRows';
import { TriggersPage } from '../views/triggers/TriggersPage';
import { WorkflowsPage } from '../views/workflows/WorkflowsPage';
import { mountMissions, mountMultichat } from './missionViews';
import type { Mounted, Traits, WidgetModel } from './model';
import { mountPage } from './pageViews';

export interface Renderer {
  render(context: { model: WidgetModel; el: HTMLElement }): () => void;
}

const MOUNTS: Partial<Record<Traits['view'], (services: Services, model: WidgetModel) => Mounted>> = {
  board: mountPage(BoardPage, 'project', 'agent', 'search', 'task'),
  working: mountPage(WorkingRows, 'project', 'agent', 'mission_id'),
  graph: mountPage(GraphPage, 'agent', 'mode'),
  routines: mountPage(RoutinesPage, 'item'),
  triggers: mountPage(TriggersPage, 'item'),
  pipelines: mountPage(PipelinesPage, 'item'),
  workflows: mountPage(WorkflowsPage, 'item'),
  missions: mountMissions,
  multichat: mountMultichat,
  injections: mountPage(InjectionsPage, 'agent', 'mission_id', 'compare_with', 'stage', 'item'),
  'skill-reads': mountPage(SkillReadsPage, 'agent', 'skill')
};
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
      const mounted = MOUNTS[model.get('view')]?.(services, model);
      if (mounted) {
        container.dataset.view = model.get('view');
        root.render(<Root services={services}>{mounted.view}</Root>);
        return () => {
          mounted.dispose();
          root.unmount();
        };
      }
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
