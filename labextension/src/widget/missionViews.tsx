import { Missions } from '../views/missions/Missions';
import { type Filters, MissionsSession, NO_FILTERS } from '../views/missions/session';
import { Multichat } from '../views/multichat/Multichat';
import { MultichatSession } from '../views/multichat/session';
import type { Services } from '../views/services';
import { bind, type Mounted, type WidgetModel } from './model';

export function mountMissions(services: Services, model: WidgetModel): Mounted {
  const names = Object.keys(NO_FILTERS) as (keyof Filters)[];
  const session = new MissionsSession(
    services,
    Object.fromEntries(names.map(name => [name, model.get(name)]))
  );
  const unbind = bind(
    model,
    session,
    () => ({ ...session.get().filters, mission_id: session.get().selectedId }),
    ({ mission_id, ...filters }) => {
      session.filter(filters);
      session.select(mission_id);
    }
  );
  return {
    view: <Missions session={session} />,
    dispose() {
      unbind();
      session.dispose();
    }
  };
}

export function mountMultichat(services: Services, model: WidgetModel): Mounted {
  const session = new MultichatSession(services, { agents: [], missionIds: {} }, `widget:${Math.random()}`);
  const unbind = bind(
    model,
    session,
    () => ({ agents: session.target.agents, mission_ids: session.target.missionIds }),
    ({ agents, mission_ids }) => session.show({ agents, missionIds: mission_ids })
  );
  return {
    view: <Multichat session={session} />,
    dispose() {
      unbind();
      session.dispose();
    }
  };
}
