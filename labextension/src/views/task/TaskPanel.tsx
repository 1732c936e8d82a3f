import { useEffect, useMemo, useRef } from 'react';

import { IconButton } from '../common/buttons';
import { Header } from '../common/Header';
import { Failure, Loading, Placeholder } from '../common/states';
import { useServices, useStore } from '../services';
import { LiveThread } from './liveThread';
import { TaskView } from './TaskView';

export interface TaskPanelProps {
  taskId: string;
  /** Shows another task in its place. */
  onOpen: (id: string) => void;
  onClose: () => void;
}

export function TaskPanel({ taskId, onOpen, onClose }: TaskPanelProps) {
  const { client } = useServices();
  const live = useMemo(() => new LiveThread(client, taskId), [client, taskId]);
  useEffect(() => client.follow(live), [client, live]);
  const { thread, error, gone } = useStore(live);

  // Most actions take away the button that was pressed. The keyboard then stays in the panel.
  const element = useRef<HTMLElement>(null);
  const focused = useRef<HTMLElement | null>(null);
  useEffect(() => {
    const panel = element.current;
    if (!panel) return;
    const observer = new MutationObserver(() => {
      if (focused.current?.isConnected !== false) return;
      focused.current = null;
      if (document.activeElement === document.body) panel.focus({ preventScroll: true });
    });
    observer.observe(panel, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);

  return (
    <section
      ref={element}
      className="timon-view timon-task"
      aria-label="Task"
      tabIndex={-1}
      onFocus={event => void (focused.current = event.target)}
    >
      {thread && !gone ? (
        <TaskView key={thread.task.id} live={live} thread={thread} onOpen={onOpen} onClose={onClose} />
      ) : (
        <>
          <Header title="Task">
            <IconButton icon="close" label="Close the task" onClick={onClose} />
          </Header>
          {gone ? (
            <Placeholder icon="remove" title="There is no such task">
              <p>It may have been deleted.</p>
            </Placeholder>
          ) : error ? (
            <Failure title="The task cannot be read" message={error} retry={() => live.reset()} />
          ) : (
            <Loading />
          )}
        </>
      )}
    </section>
  );
}
