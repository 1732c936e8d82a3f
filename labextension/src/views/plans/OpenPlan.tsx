import { useCallback, useRef, useState } from 'react';

import type { Plan } from '../../api/generated';
import { loadDraft, saveDraft } from '../chat/drafts';
import { Reply } from '../chat/Reply';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { counted } from '../common/format';
import { useLoaded } from '../common/hooks';
import { useServices } from '../services';
import { asSent, blankTask, factsOf, MOST_TASKS, type PlannedTask, without } from './editing';
import { TaskFields } from './TaskFields';

const BODY_START = 240;

interface Props {
  requestId: string;
  plan: Plan;
  busy: boolean;
  answer: (answer: string, note?: string, tasks?: PlannedTask[]) => void;
}

/** Null until something is changed. They outlive a reload. */
function useEdits(requestId: string) {
  const key = `${requestId}:tasks`;
  const [edits, setEdits] = useState(() => JSON.parse(loadDraft(key).text || 'null') as PlannedTask[] | null);
  const keep = (tasks: PlannedTask[] | null) => {
    saveDraft(key, { text: tasks ? JSON.stringify(tasks) : '', attachments: [] });
    setEdits(tasks);
  };
  return [edits, keep] as const;
}

/** The titles of the tasks on the board that are open, or that the plan waits for, by ID. */
function useExisting({ project, tasks }: Plan): Map<string, string> {
  const { client } = useServices();
  const { value = [] } = useLoaded(
    useCallback(() => client.call('task.list', { project }), [client, project])
  );
  const awaited = tasks.flatMap(task => task.after).filter(key => !tasks.some(task => task.key === key));
  const known = value.filter(task => task.ended_at === null || awaited.includes(task.id));
  return new Map([
    ...awaited.map(id => [id, id] as const),
    ...known.map(task => [task.id, task.title] as const)
  ]);
}

function Body({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > BODY_START;
  return (
    <div className="timon-planned-body">
      {cut ? `${text.slice(0, BODY_START)}… ` : text}
      {cut && <LinkButton onClick={() => setWhole(true)}>Show all</LinkButton>}
    </div>
  );
}

export function OpenPlan({ requestId, plan, busy, answer }: Props) {
  const [edits, setEdits] = useEdits(requestId);
  const [editing, setEditing] = useState<string | null>(null);
  const [rejecting, setRejecting] = useState(() => loadDraft(requestId).text !== '');
  const list = useRef<HTMLOListElement>(null);
  const existing = useExisting(plan);
  const tasks = edits ?? plan.tasks;

  const replaceAll = (next: PlannedTask[] | null) => {
    // The button that was pressed is about to go.
    list.current?.closest<HTMLElement>('.timon-card')?.focus({ preventScroll: true });
    setEdits(next);
  };
  const add = () => {
    const task = blankTask(plan, tasks);
    setEdits([...tasks, task]);
    setEditing(task.key);
  };
  const othersThan = (task: PlannedTask) => {
    const others = new Map(tasks.map((each, index) => [each.key, `${index + 1}. ${each.title}`]));
    others.delete(task.key);
    for (const id of [...existing.keys(), ...task.after])
      if (!others.has(id)) others.set(id, `On the board: ${existing.get(id) ?? id}`);
    return others;
  };

  return (
    <>
      <div className="timon-card-title">Add these tasks to {plan.project}?</div>
      {plan.summary && <div className="timon-planned-body">{plan.summary}</div>}
      <ol ref={list} className="timon-planned">
        {tasks.map((task, index) => {
          const open = editing === task.key;
          return (
            <li key={task.key}>
              <div className="timon-planned-head">
                <strong>
                  {index + 1}. {task.title || 'New task'}
                </strong>
                <IconButton
                  icon={open ? 'check' : 'edit'}
                  label={`Edit task ${index + 1}`}
                  aria-expanded={open}
                  onClick={() => setEditing(open ? null : task.key)}
                />
                <IconButton
                  icon="remove"
                  label={`Remove task ${index + 1}`}
                  onClick={() => replaceAll(without(tasks, task))}
                />
              </div>
              {open ? (
                <TaskFields
                  task={task}
                  others={othersThan(task)}
                  onChange={change =>
                    setEdits(tasks.map(each => (each === task ? { ...task, ...change } : each)))
                  }
                />
              ) : (
                <>
                  <div className="timon-hint">{factsOf(task, tasks, existing)}</div>
                  {task.body && <Body text={task.body} />}
                </>
              )}
            </li>
          );
        })}
        {tasks.length === 0 && <li className="timon-muted">No task is left. Add one, or reject the plan.</li>}
      </ol>
      <div className="timon-card-links">
        <LinkButton disabled={tasks.length >= MOST_TASKS} onClick={add}>
          Add a task
        </LinkButton>
        {edits && <LinkButton onClick={() => replaceAll(null)}>Undo my changes</LinkButton>}
      </div>
      {rejecting ? (
        <Reply
          draftKey={requestId}
          label="What should change?"
          action="Reject"
          optional
          busy={busy}
          onSubmit={note => answer('reject', note)}
          onCancel={() => setRejecting(false)}
        />
      ) : (
        <div className="timon-actions">
          <Button
            look="primary"
            disabled={busy || tasks.length === 0}
            onClick={() => answer('accept', undefined, edits?.map(asSent))}
          >
            Accept {counted(tasks.length, 'task')}
          </Button>
          <Button disabled={busy} onClick={() => setRejecting(true)}>
            Reject…
          </Button>
        </div>
      )}
    </>
  );
}
