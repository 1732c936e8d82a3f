import { useRef } from 'react';

import { isRunning } from '../../api/catalogue';
import type { Agent, Backend } from '../../api/generated';
import { MODES } from '../agents/modes';
import { TaskLink } from '../board/TaskLink';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { Header, NoModelBadge } from '../common/Header';
import { useWantedControl } from '../common/hooks';
import { OwnerBadge } from '../common/OwnerBadge';
import { Menu, type MenuItem } from '../common/Popover';
import { Placeholder, Problem } from '../common/states';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { CHAT, isValidFor } from '../stages/names';
import { ChatBar, useChat } from './ChatBar';
import { Composer } from './Composer';
import { History } from './History';
import { InjectionsPane } from './InjectionsPane';
import { PromptNotice } from './PromptNotice';
import { Queue } from './Queue';
import { type ChatSession, stopEverything } from './session';
import { Transcript } from './Transcript';

interface ChatProps {
  session: ChatSession;
  onBack?: () => void;
  /** What the place that holds the chat adds to its menu. */
  menu?: MenuItem[];
}

export function Chat({ session, onBack, menu = [] }: ChatProps) {
  const services = useServices();
  const { agent: asked, conversation, sent, pane } = useStore(session);
  const { mission, agent, backend } = useChat(session);
  const name = agent?.name ?? mission?.agent ?? asked;
  const chats = agent && isValidFor(agent, CHAT);
  const element = useRef<HTMLDivElement>(null);
  useWantedControl(session, element);

  const steering = { needs: 'missions:run', owner: mission?.owner };
  const items: MenuItem[] = [
    ...menu,
    {
      label: 'Stop this turn',
      run: () => session.stop(),
      ...steering,
      disabled: !isRunning(mission),
      startsGroup: menu.length > 0
    },
    { label: "Kill the agent's processes…", run: () => session.kill(), disabled: !mission, ...steering },
    {
      label: 'Close the conversation',
      run: () => session.close(),
      ...steering,
      disabled: !mission || mission.state === 'closed'
    },
    {
      label: 'Go on in a new mission',
      run: () => session.renew(true),
      ...steering,
      disabled: !mission || !agent
    },
    {
      label: 'Stop all its conversations…',
      run: () => stopEverything(services, name),
      disabled: !agent,
      needs: 'missions:run'
    },
    {
      label: 'Copy the mission ID',
      run: () => session.copyId(),
      disabled: !mission,
      startsGroup: true
    },
    { label: 'Export as Markdown', run: () => session.export(), disabled: !mission }
  ];

  return (
    <div ref={element} className="timon-view timon-chat timon-chat-frame">
      <Header
        title={name}
        agent={agent}
        badge={
          <>
            <NoModelBadge backend={backend} />
            <OwnerBadge owner={mission?.owner} />
          </>
        }
        onBack={onBack}
      >
        <TaskLink mission={mission} />
        <IconButton
          icon="add"
          label="New conversation"
          needs="missions:run"
          disabled={!chats}
          onClick={() => session.startNew()}
        />
        {agent && <History session={session} agent={agent} />}
        <IconButton
          icon="layers"
          label="Agent injections"
          aria-pressed={pane !== null}
          onClick={() => attempt(services.host, () => session.togglePane())}
        />
        <Menu label="More chat actions" items={items} />
      </Header>
      <div className="timon-view timon-chat-halves">
        <div className="timon-view">
          {mission?.previous_id && (
            <p className="timon-chat-origin timon-hint">
              Goes on from{' '}
              <LinkButton onClick={() => session.open(mission.previous_id)}>an earlier mission</LinkButton>,
              and has its history.
            </p>
          )}
          {conversation ? (
            <Transcript key={conversation.missionId} conversation={conversation} jump={sent} />
          ) : (
            chats && <Introduction session={session} agent={agent} backend={backend} />
          )}
          {agent && !chats && !conversation ? (
            <Placeholder icon="timon" title="It takes no chat">
              <p>
                {name} is only for: {agent.stages.join(', ')}. To talk to it, add Chat on its Stages tab.
              </p>
            </Placeholder>
          ) : agent ? (
            <div className="timon-chat-foot">
              {mission && <Queue mission={mission} onWithdraw={turn => session.withdraw(turn)} />}
              <Problem message={backend?.forbidden} />
              {backend && !backend.installed && !backend.forbidden && (
                <Problem message={`${backend.title} is not installed. ${backend.fix ?? ''}`} />
              )}
              {mission && (
                <PromptNotice
                  key={mission.id}
                  session={session}
                  mission={mission}
                  within={element}
                  onCompare={() => attempt(services.host, () => session.show('changes'))}
                />
              )}
              <Composer session={session} mission={mission} agent={agent.name} />
              <ChatBar session={session} />
            </div>
          ) : (
            <div className="timon-chat-foot">
              <Problem message={`There is no agent named ${name}. It may have been deleted.`} />
            </div>
          )}
        </div>
        {pane && <InjectionsPane session={session} />}
      </div>
    </div>
  );
}

function Introduction(props: { session: ChatSession; agent: Agent; backend: Backend | undefined }) {
  const { session, agent, backend } = props;
  const { text } = useStore(session);
  const isFirst = !useCatalogue().missions.some(mission => mission.agent_id === agent.id);
  const scripted = backend?.capabilities.has_model === false;
  const openers = scripted ? ['What can you do?'] : ['What is in this folder?', 'What can you do?'];
  const ask = (opener: string) => {
    session.edit({ text: opener });
    session.focus();
    void session.send();
  };
  return (
    <Placeholder icon="timon" title="New conversation">
      {agent.description && <p>{agent.description}</p>}
      {scripted && <p>{backend.description}</p>}
      <p>
        Works in <code title={agent.cwd}>{agent.cwd.split('/').at(-1) || '/'}</code>.{' '}
        {MODES[agent.permission_mode].meaning}
      </p>
      {isFirst && (
        <div className="timon-choices">
          {openers.map(opener => (
            <Button key={opener} needs="missions:run" disabled={text !== ''} onClick={() => ask(opener)}>
              {opener}
            </Button>
          ))}
        </div>
      )}
    </Placeholder>
  );
}
