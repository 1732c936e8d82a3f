import { createRoot } from 'react-dom/client';

import { BoardPage } from '../views/board/BoardPage';
import { InjectionsPage } from '../views/injections/InjectionsPage';
import { PipelinesPage } from '../views/pipelines/PipelinesPage';
import { SkillReadsPage } from '../views/reads/SkillReadsPage';
import { Root } from '../views/Root';
import { RoutinesPage } from '../views/routines/RoutinesPage';
import type { Services } from '../views/services';
import { WorkingRows } from '../views/working/WorkingRows';
import { TriggersPage } from '../views/triggers/TriggersPage';
import { WorkflowsPage } from '../views/workflows/WorkflowsPage';
import { mountChat, mountTurn } from './chatView';
import { GraphWidget } from './GraphWidget';
import { mountMissions, mountMultichat } from './missionViews';
import type { Mounted, Traits, WidgetModel } from './model';
import { mountPage } from './pageViews';

export interface Renderer {
  render(context: { model: WidgetModel; el: HTMLElement }): () => void;
}

const MOUNTS: Record<Traits['view'], (services: Services, model: WidgetModel) => Mounted> = {
  chat: mountChat,
  turn: mountTurn,
  board: mountPage(BoardPage, 'project', 'agent', 'search', 'task'),
  working: mountPage(WorkingRows, 'project', 'agent', 'mission_id'),
  graph: mountPage(GraphWidget, 'agent', 'mode'),
  routines: mountPage(RoutinesPage, 'item'),
  triggers: mountPage(TriggersPage, 'item'),
  pipelines: mountPage(PipelinesPage, 'item'),
  workflows: mountPage(WorkflowsPage, 'item'),
  missions: mountMissions,
  multichat: mountMultichat,
  injections: mountPage(InjectionsPage, 'agent', 'mission_id', 'compare_with', 'stage', 'item'),
  'skill-reads': mountPage(SkillReadsPage, 'agent', 'skill')
};

/** Keeps the notebook from taking the widget's keys and clipboard as commands for its cells. */
function shield(element: HTMLElement): void {
  element.dataset.lmSuppressShortcuts = 'true';
  for (const type of ['keydown', 'copy', 'cut', 'paste', 'drop']) {
    element.addEventListener(type, event => event.stopPropagation());
  }
}

export function widgetRenderer(services: Services): Renderer {
  return {
    render({ model, el }) {
      const container = el.appendChild(document.createElement('div'));
      container.className = 'timon-widget';
      shield(container);
      const root = createRoot(container);
      const view = (container.dataset.view = model.get('view'));
      const mounted = MOUNTS[view](services, model);
      root.render(<Root services={services}>{mounted.view}</Root>);
      return () => {
        mounted.dispose();
        root.unmount();
      };
    }
  };
}
