import { useRef } from 'react';

import { isRunning } from '../../api/catalogue';
import { ChatBar, useChat } from '../chat/ChatBar';
import { PromptNotice } from '../chat/PromptNotice';
import { Queue } from '../chat/Queue';
import type { ChatSession } from '../chat/session';
import { StateMark } from '../chat/status';
import { Transcript } from '../chat/Transcript';
import { IconButton, LinkButton } from '../common/buttons';
import { Header, NoModelBadge } from '../common/Header';
import { useWantedControl } from '../common/hooks';
import { Menu, type MenuItem } from '../common/Popover';
import { Placeholder, Problem } from '../common/states';
import { attempt, useServices, useStore } from '../services';
import type { MultichatSession } from './session';

export function Column({ session, chat }: { session: MultichatSession; chat: ChatSession }) {
  const { host } = useServices();
  const { agent: name, conversation, sent } = useStore(chat);
  const { mission, agent, backend } = useChat(chat);
  const { unsent: allUnsent, sending } = useStore(session);
  const unsent = allUnsent[name];
  const element = useRef<HTMLElement>(null);
  useWantedControl(chat, element);

  const remove = () => session.choose(session.target.agents.filter(other => other !== name));
  const steering = { needs: 'missions:run', owner: mission?.owner };
  const items: MenuItem[] = [
    ...(host.openChat ? [{ label: 'Go on alone in a tab', run: () => host.openChat?.(chat.target) }] : []),
    { label: 'Export as Markdown', run: () => chat.export(), disabled: !mission },
    { label: 'Copy the mission ID', run: () => chat.copyId(), disabled: !mission },
    { label: "Kill the agent's processes…", run: () => chat.kill(), disabled: !mission, ...steering },
    { label: 'Remove from this Multichat', run: remove, startsGroup: true }
  ];
  const activate = () => (session.active = chat);

  return (
    <section
      ref={element}
      className="timon-view timon-chat timon-column"
      aria-label={name}
      onFocus={activate}
      onPointerDown={activate}
    >
      <Header title={name} agent={agent} badge={<NoModelBadge backend={backend} />}>
        {mission && <StateMark mission={mission} />}
        {isRunning(mission) && (
          <IconButton
            icon="stop"
            label="Stop"
            {...steering}
            onClick={() => attempt(host, () => chat.stop())}
          />
        )}
        <Menu label="More chat actions" items={items} />
      </Header>
      {conversation ? (
        <Transcript key={conversation.missionId} conversation={conversation} jump={sent} />
      ) : (
        <Placeholder icon="timon" title="New conversation">
          {agent?.description && <p>{agent.description}</p>}
        </Placeholder>
      )}
      <div className="timon-chat-foot">
        {mission && <Queue mission={mission} onWithdraw={turn => session.withdraw(turn, chat)} />}
        {mission && <PromptNotice key={mission.id} session={chat} mission={mission} within={element} />}
        {unsent && (
          <div className="timon-unsent">
            <Problem message={`Not sent to ${name}. ${unsent.error}`} />
            <div className="timon-row timon-hint">
              <span className="timon-ellipsis timon-spacer" title={unsent.text}>
                {unsent.text || unsent.attachments.map(attachment => attachment.name).join(', ')}
              </span>
              <LinkButton disabled={sending} onClick={() => void session.resend(chat)}>
                Send again
              </LinkButton>
              <IconButton icon="close" label="Discard this message" onClick={() => session.discard(chat)} />
            </div>
          </div>
        )}
        {!agent && !unsent && (
          <Problem message={`There is no agent named ${name}. It may have been deleted.`}>
            <LinkButton onClick={remove}>Remove</LinkButton>
          </Problem>
        )}
        {agent && <ChatBar session={chat} />}
      </div>
    </section>
  );
}
