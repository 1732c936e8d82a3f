import { useCallback } from 'react';

import type { Task, Thread } from '../../api/generated';
import { ColumnAgentFields, type ColumnAgents } from '../board/ColumnAgents';
import { IconButton } from '../common/buttons';
import { useEdits } from '../common/edits';
import { Field, SelectField, TextField } from '../common/Field';
import { useLoaded } from '../common/hooks';
import { overtakenWarning, useOvertaken } from '../common/overtaken';
import { lackOf, useMe } from '../common/rights';
import { useUnsavedChanges } from '../common/unsaved';
import { attempt, useServices } from '../services';
import { Form } from './Form';
import { isEnded } from './stages';

/** As a `datetime-local` input takes it. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

const idsIn = (text: string) => text.split(',').filter(Boolean);

function fieldsOf({ title, body, priority, after, start_at }: Task) {
  return {
    title,
    body,
    priority: String(priority),
    // As text, so that a list that is put back counts as unchanged.
    after: after.join(),
    start: start_at ? localTime(start_at) : ''
  };
}

export function EditForm({ thread, onClose }: { thread: Thread; onClose: () => void }) {
  const { client, host } = useServices();
  const { task } = thread;
  // Only what was edited is sent, so that another person's change to the rest stays.
  const { values: fields, changes, change: edit, changed: edited } = useEdits(fieldsOf(task));
  const columns = useEdits(task.column_agents as ColumnAgents);
  const { overtaken } = useOvertaken(task.body, fields.body);
  const changed = edited || columns.changed;
  useUnsavedChanges(changed);

  const mayWait = task.step === null && !isEnded(task);
  const notTheirs = lackOf(useMe(), task);
  const whole = /^-?\d+$/.test(fields.priority.trim());
  const save = async () => {
    const { title, body, after, priority, start } = changes;
    await client.call('task.update', {
      task_id: task.id,
      title,
      body,
      priority: priority === undefined ? undefined : Number(priority),
      ...(mayWait && {
        after: after === undefined ? undefined : idsIn(after),
        start_at: start ? new Date(start).toISOString() : undefined
      }),
      column_agents: columns.changes,
      start_now: start === ''
    });
  };
  const leave = async () => {
    const question = { title: 'Discard your changes?', body: 'They have not been saved.', action: 'Discard' };
    if (!changed || (await host.confirm(question))) onClose();
  };
  return (
    <Form
      label="Edit the task"
      action="Save"
      ready={whole && fields.title.trim() !== ''}
      submit={save}
      onClose={onClose}
      onLeave={() => attempt(host, leave)}
    >
      <TextField
        label="Title"
        disabled={Boolean(notTheirs)}
        hint={notTheirs}
        value={fields.title}
        onChange={title => edit({ title })}
        autoFocus
      />
      <TextField
        label="Description"
        disabled={Boolean(notTheirs)}
        hint={task.step && 'An agent at work reads it only in its next round. Comment to tell it now.'}
        error={overtaken ? overtakenWarning() : undefined}
        rows={8}
        value={fields.body}
        onChange={body => edit({ body })}
      />
      <TextField
        label="Priority"
        hint="Higher starts first."
        error={whole ? undefined : 'Give a whole number, such as 0 or 5.'}
        value={fields.priority}
        onChange={priority => edit({ priority })}
      />
      {task.type !== 'todo' && !isEnded(task) && (
        <ColumnAgentFields project={task.project} value={columns.values} onChange={columns.change} />
      )}
      {mayWait && (
        <>
          <Field label="Start time" hint="Leave it empty to start as soon as possible.">
            {control => (
              <input
                {...control}
                type="datetime-local"
                value={fields.start}
                onChange={event => edit({ start: event.target.value })}
              />
            )}
          </Field>
          <Dependencies
            thread={thread}
            after={idsIn(fields.after)}
            onChange={after => edit({ after: after.join() })}
          />
        </>
      )}
    </Form>
  );
}

function Dependencies(props: { thread: Thread; after: string[]; onChange: (after: string[]) => void }) {
  const { client } = useServices();
  const { after, onChange } = props;
  const { id, project } = props.thread.task;
  const { value: tasks = [], error } = useLoaded(
    useCallback(() => client.call('task.list', { project, limit: 1000 }), [client, project])
  );
  const titles = new Map([...tasks, ...props.thread.dependencies].map(each => [each.id, each.title]));
  const offered = tasks.filter(each => each.id !== id && !after.includes(each.id) && !each.ended_at);
  return (
    <>
      <SelectField
        label="Waits for"
        error={error}
        value=""
        options={[
          { value: '', label: offered.length ? 'Add a task' : 'There is no other open task' },
          ...offered.map(each => ({ value: each.id, label: each.title }))
        ]}
        onChange={chosen => onChange([...after, chosen])}
      />
      <div className="timon-chips">
        {after.map(each => (
          <span key={each} className="timon-chip">
            <span className="timon-ellipsis">{titles.get(each) ?? each}</span>
            <IconButton
              icon="close"
              label={`Do not wait for ${titles.get(each) ?? each}`}
              onClick={() => onChange(after.filter(other => other !== each))}
            />
          </span>
        ))}
      </div>
    </>
  );
}
