import { useState } from 'react';

import type { Task } from '../../api/generated';
import { useKeptText } from '../chat/drafts';
import { SelectField, TextField } from '../common/Field';
import { useCatalogue, useServices } from '../services';
import { agentsFor, projectFirst } from '../stages/names';
import { Form } from './Form';
import { columnOf } from './stages';

export type Steering = 'retry' | 'assign';

const STAGES: Partial<Record<string, string>> = {
  review: 'review',
  pick: 'review',
  merge: 'merge',
  doc: 'doc'
};

export function SteerForm({
  task,
  steering,
  onClose
}: {
  task: Task;
  steering: Steering;
  onClose: () => void;
}) {
  const { call } = useServices().client;
  const { agents, projects } = useCatalogue();
  const column = columnOf(task, projects);
  const stage = column?.runs_agent ? column.stage : (STAGES[task.step ?? ''] ?? task.type);
  // In a column where it rests, its own coder may be the one.
  const present = task.column && task.status === 'backlog' ? null : task.agent;
  const others = projectFirst(agentsFor(agents, stage), task).filter(name => name !== present);
  const [agent, setAgent] = useState('');
  const [note, setNote] = useKeptText(`task-note:${task.id}`);
  const retrying = steering === 'retry';
  const submit = async () => {
    const given = { task_id: task.id, note };
    await (retrying ? call('task.retry', given) : call('task.assign', { ...given, agent }));
    setNote('');
  };
  const action = retrying ? 'Retry' : 'Reassign';
  const ready = (retrying ? note.trim() : agent) !== '';
  return (
    <Form label={action} action={action} ready={ready} submit={submit} onClose={onClose}>
      {!retrying && (
        <SelectField
          label="Give it to"
          hint="The agent takes over the present step, and goes on from the work so far."
          value={agent}
          options={[
            { value: '', label: 'Choose an agent', disabled: true },
            ...others.map(name => ({ value: name, label: name }))
          ]}
          onChange={setAgent}
          autoFocus
        />
      )}
      <TextField label="Note for the agent" rows={3} value={note} onChange={setNote} autoFocus={retrying} />
    </Form>
  );
}
