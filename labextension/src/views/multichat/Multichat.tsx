import { useCallback, useRef, useSyncExternalStore } from 'react';

import { MessageBox } from '../chat/Composer';
import { Button, Icon, IconButton } from '../common/buttons';
import { counted } from '../common/format';
import { Header } from '../common/Header';
import { useWantedControl } from '../common/hooks';
import { Popover } from '../common/Popover';
import { Placeholder } from '../common/states';
import { useCatalogue, useStore } from '../services';
import { AgentPicker } from './AgentPicker';
import { Column } from './Column';
import type { MultichatSession } from './session';
import { TemplateList, Templates } from './Templates';

export function Multichat({ session }: { session: MultichatSession }) {
  const { columns } = useStore(session);
  const running = useIsRunning(session);
  const element = useRef<HTMLDivElement>(null);
  useWantedControl(session, element);
  const { agents, missionIds } = session.target;
  const opener = (label: string, face = label) => ({
    label,
    control: label.toLowerCase(),
    className: 'timon-quiet-button',
    worded: true,
    face: (
      <>
        {face} <Icon name="caretDown" />
      </>
    )
  });

  return (
    <div ref={element} className="timon-view timon-multichat">
      <Header title="Multichat">
        <Popover {...opener('Agents', agents.length ? counted(agents.length, 'agent') : 'Agents')}>
          {() => <AgentPicker session={session} />}
        </Popover>
        <Popover {...opener('Templates')}>{close => <Templates session={session} close={close} />}</Popover>
        <IconButton
          icon="add"
          label="New conversations"
          disabled={!Object.keys(missionIds).length}
          onClick={() => session.startNew()}
        />
      </Header>
      {columns.length ? (
        <div className="timon-columns">
          {columns.map(chat => (
            <Column key={chat.target.agent} session={session} chat={chat} />
          ))}
        </div>
      ) : (
        <Introduction session={session} />
      )}
      <div className="timon-chat-foot">
        <MessageBox
          session={session}
          agent={agents[0] ?? ''}
          running={running}
          stopLabel="Stop all"
          placeholder={
            running
              ? 'Send or queue a follow-up'
              : `Message ${agents.length > 1 ? counted(agents.length, 'agent') : (agents[0] ?? 'several agents')}`
          }
        />
      </div>
    </div>
  );
}

function Introduction({ session }: { session: MultichatSession }) {
  const { agents, templates } = useCatalogue();
  return (
    <Placeholder icon="columns" title="Ask several agents at once">
      <p>One message goes to each, and their answers stand side by side.</p>
      {agents.length ? (
        <Button onClick={() => session.goTo('agents')}>Choose agents</Button>
      ) : (
        <p>There are no agents yet. Make some in Timon's side panel.</p>
      )}
      {templates.length > 0 && <TemplateList session={session} />}
    </Placeholder>
  );
}

/** Without a new render for each chunk of each column's text. */
function useIsRunning(session: MultichatSession): boolean {
  const state = useStore(session);
  const subscribe = useCallback(
    (listener: () => void) => {
      const stops = state.columns.map(column => column.get().conversation?.subscribe(listener));
      return () => stops.forEach(stop => stop?.());
    },
    [state]
  );
  return useSyncExternalStore(subscribe, () => session.running.length > 0);
}
