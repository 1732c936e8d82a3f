import { IconButton } from '../common/buttons';
import { Header } from '../common/Header';
import { UnsavedContext } from '../common/unsaved';
import { Comparison } from '../injections/Comparison';
import { Received } from '../injections/Received';
import { attempt, useServices, useStore } from '../services';
import { useChat } from './ChatBar';
import type { ChatSession, Pane } from './session';

/** Beside a chat: what its mission was told, or before its first message, what it would be. */
export function InjectionsPane({ session }: { session: ChatSession }) {
  const { host } = useServices();
  const { pane } = useStore(session);
  const { mission, agent } = useChat(session);
  const show = (next: Pane) => attempt(host, () => session.show(next));
  const comparing = pane === 'changes' && mission !== null;
  const openPage = () => host.showPage?.('injections', { agent: agent?.name, mission_id: mission?.id });
  return (
    <aside className="timon-view timon-chat-pane" aria-label="Agent injections">
      <Header
        title={comparing ? 'Changes since' : 'Injections'}
        onBack={comparing ? () => show('injections') : undefined}
      >
        {host.showPage && (
          <IconButton icon="launch" label="Open as a page" onClick={() => attempt(host, openPage)} />
        )}
        <IconButton icon="close" label="Close the injections" onClick={() => show(null)} />
      </Header>
      <UnsavedContext.Provider value={session.unsavedInPane}>
        {comparing ? (
          <Comparison mission={mission} />
        ) : (
          <Received agent={agent} mission={mission ?? undefined} onCompare={() => show('changes')} />
        )}
      </UnsavedContext.Provider>
    </aside>
  );
}
