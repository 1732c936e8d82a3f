import { Store } from '../api/store';
import { Chat } from '../views/chat/Chat';
import { ChatSession } from '../views/chat/session';
import { TurnView } from '../views/chat/TurnView';
import { type Services, useStore } from '../views/services';
import { bind, type Mounted, type Traits, type WidgetModel } from './model';

type Turn = Pick<Traits, 'agent' | 'mission_id' | 'turn'>;

function ShownChat({ shown }: { shown: Store<{ session: ChatSession }> }) {
  return <Chat session={useStore(shown).session} />;
}

function ShownTurn({ shown }: { shown: Store<Turn> }) {
  const { agent, mission_id, turn } = useStore(shown);
  return <TurnView agent={agent} missionId={mission_id} turn={turn} />;
}

/** The traits follow the chat to another conversation, and its agent to another name. */
export function mountChat(services: Services, model: WidgetModel): Mounted {
  const start = () => {
    const session = new ChatSession(services, {
      agent: model.get('agent'),
      missionId: model.get('mission_id') || null
    });
    session.subscribe(() => shown.update({}));
    return session;
  };
  const shown: Store<{ session: ChatSession }> = new Store({ session: start() });
  const read = () => {
    const { agent, missionId } = shown.get().session.target;
    return { agent, mission_id: missionId ?? '' };
  };
  const unbind = bind(model, shown, read, ({ agent, mission_id }) => {
    if (agent === read().agent && mission_id === read().mission_id) return;
    shown.get().session.dispose();
    shown.update({ session: start() });
  });
  return {
    view: <ShownChat shown={shown} />,
    dispose() {
      unbind();
      shown.get().session.dispose();
    }
  };
}

/** A map shows its rows' turns one after the other in the same widget. */
export function mountTurn(_services: Services, model: WidgetModel): Mounted {
  const shown = new Store<Turn>({ agent: '', mission_id: '', turn: 0 });
  const dispose = bind(model, shown, shown.get, traits => shown.update(traits));
  return { view: <ShownTurn shown={shown} />, dispose };
}
