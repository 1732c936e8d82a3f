import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';

import { withoutMapBacklog } from '../api/catalogue';
import type { Identity, Mission } from '../api/generated';
import { lackOf } from '../views/common/rights';
import type { Services } from '../views/services';
import { IServices, ISidePanel, type SidePanel } from './tokens';

/** Time for an open chat to draw the card, or for a script to answer it. */
const GRACE_MS = 1500;

/** Asks what is drawn at its edges, which accounts for every scrolled or hidden ancestor. */
function isInView(card: HTMLElement): boolean {
  const { left, width, top, bottom } = card.getBoundingClientRect();
  return [top + 4, bottom - 4].some(y => card.contains(document.elementFromPoint(left + width / 2, y)));
}

function isOnScreen({ id }: Mission, panel: SidePanel): boolean {
  if (panel.widget.isVisible && panel.navigator.get().route.view === 'agents') return true;
  const cards = document.querySelectorAll<HTMLElement>(`.timon-card[data-mission="${CSS.escape(id)}"]`);
  return [...cards].some(isInView);
}

/** A team server's owner may never sign in, so its cards call on the admins. */
function waitsFor(me: Identity | undefined, { owner }: Mission): boolean {
  return (owner === me?.account || owner === 'user') && !lackOf(me, { needs: 'missions:run', owner });
}

export const attentionPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:attention',
  description: 'Tells the user when an agent waits for an answer out of sight.',
  autoStart: true,
  requires: [IServices, ISidePanel],
  activate(_app, { catalogue }: Services, panel: SidePanel) {
    /** For each waiting mission, what withdraws its toast. */
    const announced = new Map<string, () => void>();

    const announce = (mission: Mission) => {
      const open = () => {
        panel.reveal();
        void panel.navigator.go({ view: 'chat', agent: mission.agent, missionId: mission.id });
      };
      const timer = setTimeout(() => {
        if (isOnScreen(mission, panel)) return;
        const toast = Notification.info(`${mission.agent} is waiting for your answer.`, {
          autoClose: false,
          actions: [{ label: 'Open', callback: open }]
        });
        announced.set(mission.id, () => Notification.dismiss(toast));
      }, GRACE_MS);
      announced.set(mission.id, () => clearTimeout(timer));
    };

    catalogue.subscribe(() => {
      const { missions, me } = catalogue.get();
      const waiting = withoutMapBacklog(missions).filter(
        mission => mission.open_requests > 0 && waitsFor(me, mission)
      );
      panel.widget.title.className = waiting.length ? 'timon-has-cards' : '';
      for (const [id, withdraw] of announced) {
        if (waiting.some(mission => mission.id === id)) continue;
        withdraw();
        announced.delete(id);
      }
      waiting.filter(mission => !announced.has(mission.id)).forEach(announce);
    });
  }
};
