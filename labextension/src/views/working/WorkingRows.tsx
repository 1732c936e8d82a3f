import { useState } from 'react';

import { ChatInPlace } from '../chat/ChatInPlace';
import type { ChatTarget } from '../chat/session';
import { Header } from '../common/Header';
import type { PageProps } from '../page';
import { attempt, useServices } from '../services';
import { OptionsMenu } from './menus';
import { TabList } from './TabList';
import type { Tab } from './tabs';
import { useWorking } from './working';

/** The notebook's widget. Where chats have no tabs to open in, one takes the place of the rows. */
export function WorkingRows({ target, onTarget }: PageProps) {
  const { host } = useServices();
  const { working, tabs } = useWorking();
  const [opened, setOpened] = useState<ChatTarget | null>(null);
  if (opened) return <ChatInPlace target={opened} onBack={() => setOpened(null)} />;

  const project = target.project?.toLowerCase();
  const projectOf = (tab: Tab) => (tab.members ? tab.label : tab.agent.project)?.toLowerCase();
  const rows = tabs.filter(tab => !project || projectOf(tab) === project);
  const open = (tab: Tab) => {
    const chat = working.chatOf(tab);
    onTarget({ ...target, agent: chat.agent, mission_id: chat.missionId ?? '' });
    if (host.openChat) attempt(host, () => host.openChat?.(chat));
    else setOpened(chat);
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
