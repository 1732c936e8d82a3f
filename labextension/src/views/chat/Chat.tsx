import { useEffect, useRef } from 'react';

import { isRunning } from '../../api/catalogue';
import type { Agent, Backend, Mission } from '../../api/generated';
import { MODES } from '../agents/modes';
import { Button, IconButton } from '../common/buttons';
import { Header, NoModelBadge } from '../common/Header';
import { Menu, type MenuItem } from '../common/Popover';
import { Placeholder, Problem } from '../common/states';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { Composer } from './Composer';
import { History } from './History';
import { ModelPicker } from './ModelPicker';
import { type ChatSession, stopEverything } from './session';
import { Transcript } from './Transcript';
import { Usage } from './Usage';
import { useMission } from './useMission';

interface ChatProps {
  session: ChatSession;
  onBack?: () => void;
  /** What the place that holds the chat adds to its menu. */
  menu?: MenuItem[];
}

export function Chat({ session, onBack, menu = [] }: ChatProps) {
  const services = useServices();
  const { agents, backends } = useCatalogue();
  const { agent: name, conversation, choice, sent, wantedControl } = useStore(session);
  const mission = useMission(conversation);
  const agent = agents.find(candidate => candidate.name === (mission?.agent ?? name));
  const settings = mission ?? agent;
  const backend = backends.find(candidate => candidate.name === settings?.backend);

  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!wantedControl) return;
    const control = element.current?.querySelector<HTMLElement>(`[data-control="${wantedControl}"]`);
    control?.focus();
    if (control?.ariaExpanded === 'false') control.click();
    session.update({ wantedControl: null });
  }, [session, wantedControl]);

  const items: MenuItem[] = [
    ...menu,
    {
      label: 'Stop this turn',
      run: () => session.stop(),
      disabled: !isRunning(mission),
      startsGroup: menu.length > 0
    },
    { label: "Kill the agent's processes…", run: () => session.kill(), disabled: !mission },
    {
      label: 'Close the conversation',
      run: () => session.close(),
      disabled: !mission || mission.state === 'closed'
    },
    { label: 'Stop all its conversations…', run: () => stopEverything(services, name), disabled: !agent },
    {
      label: 'Copy the mission ID',
      run: () => session.copyId(),
      disabled: !mission,
      startsGroup: true
    }
  ];

  return (
    <div ref={element} className="timon-view timon-chat">
      <Header title={name} badge={<NoModelBadge backend={backend} />} onBack={onBack}>
        <IconButton
          icon="add"
          label="New conversation"
          disabled={!agent}
          onClick={() => session.startNew()}
        />
        {agent && <History session={session} agent={agent} />}
        <Menu label="More chat actions" items={items} />
      </Header>
      {conversation ? (
        <Transcript key={conversation.missionId} conversation={conversation} jump={sent} />
      ) : (
        agent && <Introduction session={session} agent={agent} backend={backend} />
      )}
      {agent ? (
        <div className="timon-chat-foot">
          {mission && <Queue session={session} mission={mission} />}
          {backend && !backend.installed && (
            <Problem message={`${backend.title} is not installed. ${backend.fix ?? ''}`} />
          )}
          <Composer session={session} mission={mission} />
          <div className="timon-row timon-chat-bar">
            {backend && (
              <ModelPicker
                session={session}
                backend={backend}
                choice={choice ?? { model: settings?.model ?? '', thinking: settings?.thinking ?? '' }}
              />
            )}
            <span className="timon-spacer" />
            {mission && <Usage mission={mission} />}
          </div>
        </div>
      ) : (
        <div className="timon-chat-foot">
          <Problem message={`There is no agent named ${name}. It may have been deleted.`} />
        </div>
      )}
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
            <Button key={opener} disabled={text !== ''} onClick={() => ask(opener)}>
              {opener}
            </Button>
          ))}
        </div>
      )}
    </Placeholder>
  );
}

function Queue({ session, mission }: { session: ChatSession; mission: Mission }) {
  const { host } = useServices();
  if (!mission.queued.length) return null;
  return (
    <ul className="timon-queue" aria-label="Queued messages">
      {mission.queued.map(({ turn, text }) => (
        <li key={turn} className="timon-row">
          <span className="timon-muted">Queued</span>
          <span className="timon-ellipsis timon-spacer" title={text}>
            {text}
          </span>
          <IconButton
            icon="close"
            label="Withdraw this message"
            onClick={() => attempt(host, () => session.withdraw(turn))}
          />
        </li>
      ))}
    </ul>
  );
}
