import { useState } from 'react';

import type { Agent, Task } from '../../api/generated';
import { SelectField, TextField } from '../common/Field';
import { useCatalogue, useServices } from '../services';
import { Form } from './Form';
import { useKeptText } from './writing';

export type Steering = 'retry' | 'assign';

export function projectFirst(agents: Agent[], task: Pick<Task, 'project'>): string[] {
  const outside = (agent: Agent) => Number(agent.project !== task.project);
  return agents.toSorted((a, b) => outside(a) - outside(b)).map(agent => agent.name);
}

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
  const others = projectFirst(useCatalogue().agents, task).filter(name => name !== task.agent);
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
