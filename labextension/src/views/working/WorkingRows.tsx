import { useEffect, useState } from 'react';

import { Chat } from '../chat/Chat';
import { ChatSession } from '../chat/session';
import { Header } from '../common/Header';
import type { PageProps } from '../page';
import { attempt, useServices } from '../services';
import { OptionsMenu } from './menus';
import { TabList } from './TabList';
import type { Tab } from './tabs';
import { useWorking } from './working';

/** The notebook's widget. Where chats have no tabs to open in, one takes the place of the rows. */
export function WorkingRows({ target, onTarget }: PageProps) {
  const services = useServices();
  const { host } = services;
  const { working, tabs } = useWorking();
  const [session, setSession] = useState<ChatSession | null>(null);
  useEffect(() => () => session?.dispose(), [session]);
  if (session) return <Chat session={session} onBack={() => setSession(null)} />;

  const project = target.project?.toLowerCase();
  const projectOf = (tab: Tab) => (tab.members ? tab.label : tab.agent.project)?.toLowerCase();
  const rows = tabs.filter(tab => !project || projectOf(tab) === project);
  const open = (tab: Tab) => {
    const chat = working.chatOf(tab);
    onTarget({ ...target, agent: chat.agent, mission_id: chat.missionId ?? '' });
    if (host.openChat) attempt(host, () => host.openChat?.(chat));
    else setSession(new ChatSession(services, chat));
  };
  const title = rows.length ? 'Working agents' : 'No agent is at work';
  return (
    <div className="timon-view timon-working-rows">
      <Header title={project ? `${title} in ${target.project ?? ''}` : title}>
        <OptionsMenu />
      </Header>
      {rows.length > 0 && <TabList tabs={rows} look="rows" onOpen={open} />}
    </div>
  );
}
