import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';

import type { Task, Thread } from '../../api/generated';
import { Card } from '../chat/Card';
import { IconButton, LinkButton } from '../common/buttons';
import { capitalised } from '../common/format';
import { Header } from '../common/Header';
import { named } from '../common/named';
import { lackOf, useMe } from '../common/rights';
import { Problem } from '../common/states';
import { TabList } from '../common/TabList';
import { FolderContext } from '../markdown/Link';
import { useCatalogue, useStore } from '../services';
import { AttemptsView } from './AttemptsView';
import { CommentBox } from './CommentBox';
import { DiffView } from './DiffView';
import { EditForm } from './EditForm';
import type { LiveThread } from './liveThread';
import { MissionsView } from './MissionsView';
import { reviewOf } from './review';
import { ReviewBar } from './ReviewBar';
import { attemptsOf, changesFiles } from './stages';
import { Standing } from './Standing';
import { SteerForm, type Steering } from './SteerForm';
import { Summary } from './Summary';
import { TaskMenu } from './TaskMenu';
import { ThreadView } from './ThreadView';
import { useDiff } from './useDiff';

type Tab = 'Thread' | 'Changes' | 'Attempts' | 'Missions';

/** The one with what the person has to decide on. */
function firstTab({ actions, hold }: Task): Tab {
  return actions.includes('pick') ? 'Attempts' : hold === 'approval' ? 'Changes' : 'Thread';
}

function tabsOf(thread: Thread): Tab[] {
  const changes: Tab[] = changesFiles(thread.task) ? ['Changes'] : [];
  const attempts: Tab[] = attemptsOf(thread).length ? ['Attempts'] : [];
  return ['Thread', ...changes, ...attempts, 'Missions'];
}

/** Drawn when it is first shown, and then kept with what was folded in it. */
function Pane({ name, tab, children }: { name: Tab; tab: Tab; children: ReactNode }) {
  const [seen, setSeen] = useState(false);
  if (name === tab && !seen) setSeen(true);
  return (
    <div className="timon-task-pane" role="tabpanel" aria-label={name} hidden={name !== tab}>
      {seen && children}
    </div>
  );
}

interface TaskViewProps {
  live: LiveThread;
  thread: Thread;
  onOpen: (id: string) => void;
  onClose: () => void;
}

export function TaskView({ live, thread: read, onOpen, onClose }: TaskViewProps) {
  const { requests, error } = useStore(live);
  const me = useMe();
  const lacking = lackOf(me, { needs: 'kanban:write' });
  const task = lacking ? { ...read.task, actions: [], moves: [] } : read.task;
  const thread = { ...read, task };
  const project = named(useCatalogue().projects, task.project);
  const [tab, setTab] = useState(firstTab(task));
  const [editing, setEditing] = useState(false);
  const [asked, steer] = useState<Steering | null>(null);
  const diff = useDiff(task);
  const review = reviewOf(task.id);
  useEffect(() => diff.value && review.follow(diff.value), [review, diff.value]);

  // Each tab keeps its place, and the thread follows its end for a reader who is there.
  const scroller = useRef<HTMLDivElement>(null);
  const places = useRef<Partial<Record<Tab, number>>>({});
  const atEnd = useRef(false);
  const scrolled = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement) => {
    places.current[tab] = scrollTop;
    if (tab === 'Thread') atEnd.current = scrollTop > 0 && scrollHeight - scrollTop - clientHeight < 24;
  };
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: places.current[tab] ?? 0 });
  }, [tab]);
  const toEnd = () => scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  useLayoutEffect(() => {
    if (tab === 'Thread' && atEnd.current) toEnd();
  }, [tab, thread.comments.length]);
  const showSent = () => {
    atEnd.current = true;
    setTab('Thread');
    if (tab === 'Thread') toEnd();
  };
  // What needs the person is at the top.
  const needs = requests[0]?.id ?? task.blocked_reason;
  useLayoutEffect(() => {
    if (needs && atEnd.current && tab === 'Thread') scroller.current?.scrollTo({ top: 0 });
  }, [needs, tab]);

  const steering = asked && task.actions.includes(asked) ? asked : null;
  const waits = task.hold !== null || requests.length > 0;
  const badge = (
    <span className="timon-badge" data-state={waits ? 'waiting' : task.status}>
      {waits ? 'Waiting' : capitalised(task.status)}
    </span>
  );
  return (
    <FolderContext.Provider value={project?.folder ?? ''}>
      <Header title={task.title} badge={badge}>
        <IconButton
          icon="edit"
          label="Edit the task"
          title={lacking ?? 'Edit the task'}
          disabled={lacking !== undefined}
          onClick={() => setEditing(true)}
        />
        <TaskMenu thread={thread} onSteer={steer} onDeleted={onClose} />
        <IconButton icon="close" label="Close the task" onClick={onClose} />
      </Header>
      <Problem message={error && `This may be out of date. ${error}`}>
        <LinkButton onClick={() => live.reset()}>Try again</LinkButton>
      </Problem>
      <div ref={scroller} className="timon-task-scroller" onScroll={event => scrolled(event.currentTarget)}>
        <div className="timon-task-top">
          {editing ? (
            <EditForm thread={thread} onClose={() => setEditing(false)} />
          ) : (
            <Summary thread={thread} diff={diff.value} onOpen={onOpen} onChanges={() => setTab('Changes')} />
          )}
          {requests.map(request => (
            <div key={request.id} className="timon-task-form">
              <span className="timon-muted">
                {request.agent} waits for{' '}
                {lackOf(me, { needs: 'missions:run', owner: request.owner }) ? 'an' : 'your'} answer.
              </span>
              <Card request={request} />
            </div>
          ))}
          <Standing
            thread={thread}
            onSteer={steer}
            form={
              steering && (
                <SteerForm key={steering} task={task} steering={steering} onClose={() => steer(null)} />
              )
            }
          />
        </div>
        <TabList label="About the task" tabs={tabsOf(thread)} chosen={tab} onChoose={setTab} />
        <Pane name="Thread" tab={tab}>
          <ThreadView thread={thread} readOnly={lacking !== undefined} />
        </Pane>
        <Pane name="Changes" tab={tab}>
          <DiffView loaded={diff} review={lacking ? undefined : review} />
        </Pane>
        <Pane name="Attempts" tab={tab}>
          <AttemptsView thread={thread} />
        </Pane>
        <Pane name="Missions" tab={tab}>
          <MissionsView thread={thread} />
        </Pane>
      </div>
      <div className="timon-task-foot">
        {lacking ? (
          <p className="timon-hint">You can only read this task. {lacking}</p>
        ) : (
          <>
            <ReviewBar task={task} diff={diff.value} inviting={tab === 'Changes'} onSent={showSent} />
            {tab === 'Thread' && <CommentBox task={task} onSent={showSent} />}
          </>
        )}
      </div>
    </FolderContext.Provider>
  );
}
