import { useContext, useEffect, useMemo, useRef, useState } from 'react';

import { AgentEditor } from '../views/agents/AgentEditor';
import { ChatInPlace } from '../views/chat/ChatInPlace';
import type { ChatTarget } from '../views/chat/session';
import { Header } from '../views/common/Header';
import { UnsavedContext } from '../views/common/unsaved';
import { GraphPage } from '../views/graph/GraphPage';
import { RolesPage } from '../views/organisation/RolesPage';
import type { PageProps, PageTarget } from '../views/page';
import { type Services, ServicesContext, useServices } from '../views/services';

type Opened = { chat: ChatTarget } | { agent: string; tab?: string } | { roles: PageTarget };

/** Where the page has no tabs, the chat or the form that a menu opens takes the graph's place. */
export function GraphWidget(page: PageProps) {
  const services = useServices();
  const [opened, setOpened] = useState<Opened | null>(null);
  const [graph, other] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];

  const lent = useMemo<Services>(() => {
    const open = (next: Opened) => {
      setOpened(next);
      return Promise.resolve();
    };
    return {
      ...services,
      host: {
        openChat: chat => open({ chat }),
        editAgent: (agent, tab) => open({ agent, tab }),
        // The only page that the graph leads to.
        showPage: (_roles, target = {}) => open({ roles: target }),
        ...services.host
      }
    };
  }, [services]);

  useEffect(
    () =>
      services.catalogue.onRename((from, agent) =>
        setOpened(last => (last && 'agent' in last && last.agent === from ? { ...last, agent } : last))
      ),
    [services]
  );

  // The keyboard goes with the view, and comes back to the selected item.
  const isOpen = opened !== null;
  useEffect(() => {
    if (!isOpen) return;
    const covered = graph.current;
    if (!other.current?.contains(document.activeElement)) other.current?.focus({ preventScroll: true });
    return () =>
      covered?.querySelector<HTMLElement>('[data-node][tabindex="0"]')?.focus({ preventScroll: true });
  }, [isOpen, graph, other]);

  return (
    <>
      <div ref={graph} className="timon-view" hidden={isOpen}>
        <ServicesContext.Provider value={lent}>
          <GraphPage {...page} />
        </ServicesContext.Provider>
      </div>
      {opened && (
        <div ref={other} className="timon-view" tabIndex={-1}>
          <InPlace opened={opened} onOpen={setOpened} />
        </div>
      )}
    </>
  );
}

function InPlace({ opened, onOpen }: { opened: Opened; onOpen: (next: Opened | null) => void }) {
  const { host } = useServices();
  const unsaved = useContext(UnsavedContext);
  const leaveFor = (next: Opened | null) => void unsaved.mayLeave(host).then(may => may && onOpen(next));
  const back = () => leaveFor(null);

  if ('chat' in opened) return <ChatInPlace target={opened.chat} onBack={back} />;
  if ('agent' in opened) {
    return (
      <AgentEditor
        name={opened.agent}
        tab={opened.tab}
        onTab={tab => onOpen({ ...opened, tab })}
        onBack={back}
        onDeleted={() => onOpen(null)}
      />
    );
  }
  return (
    <>
      <Header title="Roles and projects" onBack={back} />
      <RolesPage target={opened.roles} onTarget={roles => leaveFor({ roles })} />
    </>
  );
}
