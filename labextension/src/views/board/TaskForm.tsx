import { useState } from 'react';

import type { Task, TaskAddArguments, TaskCard, TaskFile } from '../../api/generated';
import type { Tasks } from '../../api/tasks';
import { useEdits } from '../common/edits';
import { CheckField, NumberField, SelectField, TextField } from '../common/Field';
import { named } from '../common/named';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useCatalogue } from '../services';
import { agentsFor } from '../stages/names';
import { ColumnAgentFields, type ColumnAgents } from './ColumnAgents';
import { type Attempt, AttemptsField, DependenciesField, FilesField, StartField } from './fields';
import { type CardType, TYPES } from './progress';

const TYPE_HINTS: Record<CardType, string> = {
  code: 'A coder changes the project, on a branch of its own.',
  research: 'An analyst looks into it, and reports.',
  review: 'A reviewer judges what you describe.',
  merge: 'A merger brings in what you describe.',
  doc: 'A librarian writes or updates documentation.',
  todo: 'For a person. It starts no agent.'
};
const FLOWS: { value: Task['flow']; label: string }[] = [
  { value: 'full', label: 'Code, review, merge' },
  { value: 'code-self', label: 'No review: the coder merges' },
  { value: 'code-group', label: 'No review: merged with a group' }
];
const PICKERS: { value: Task['picker']; label: string }[] = [
  { value: 'reviewer', label: 'The reviewer' },
  { value: 'user', label: 'Me' }
];

const BLANK = {
  title: '',
  body: '',
  project: '',
  type: 'code' as CardType,
  flow: 'full' as Task['flow'],
  group: '',
  assignee: '',
  priority: '0',
  after: [] as TaskCard[],
  start: '',
  attachments: [] as TaskFile[],
  attempts: [] as Attempt[],
  picker: 'reviewer' as Task['picker'],
  column_agents: {} as ColumnAgents,
  backlog: false
};
export type Draft = typeof BLANK;

/** Leaves out what the form hides for this type and flow. */
function asArguments({ start, ...draft }: Draft): TaskAddArguments {
  const flow = draft.type === 'code' ? draft.flow : null;
  const attempts = draft.attempts.map(({ agent, model }) =>
    model.trim() ? `${agent}:${model.trim()}` : agent
  );
  return {
    ...draft,
    flow,
    project: draft.project || null,
    group: (flow === 'code-group' && draft.group.trim()) || null,
    assignee: (draft.type !== 'todo' && draft.assignee) || null,
    priority: Number(draft.priority),
    after: draft.after.map(task => task.id),
    start_at: start ? new Date(start).toISOString() : null,
    column_agents: draft.type === 'todo' ? {} : draft.column_agents,
    attempts: flow === 'full' ? attempts : []
  };
}

interface TaskFormProps extends Pick<PageProps, 'onTarget'> {
  tasks: Tasks;
  initial: Partial<Draft>;
  onAdded: () => void;
}

export function TaskForm({ tasks, initial, onAdded, onTarget }: TaskFormProps) {
  const { agents, projects } = useCatalogue();
  const [blank] = useState(() => ({
    ...BLANK,
    ...initial,
    project: (named(projects, initial.project ?? null) ?? projects[0])?.name ?? ''
  }));
  const { values, changed, change, bound } = useEdits(blank);
  const { type, flow } = values;
  const choices = (none: string, among: { name: string }[]) => [
    { value: '', label: none },
    ...among.map(({ name }) => ({ value: name, label: name }))
  ];
  const save = async () => {
    const { id } = await tasks.add(asArguments(values));
    onAdded();
    return { task: id };
  };
  return (
    <RecordForm
      title="New task"
      isNew
      changed={changed || values.title !== ''}
      lacking={useLacking('kanban:write')}
      {...{ save, onTarget }}
      actions={[]}
    >
      <TextField label="Title" autoFocus placeholder="What is to be done" {...bound('title')} />
      <TextField
        label="Description"
        rows={5}
        placeholder="What the agent should know, and how to tell that it is done. Markdown."
        {...bound('body')}
      />
      <FilesField {...bound('attachments')} />
      <div className="timon-field-pairs">
        <SelectField
          label="Project"
          options={choices('None', projects)}
          value={values.project}
          onChange={project => change({ project, column_agents: {} })}
        />
        <SelectField
          label="Type"
          options={Object.entries(TYPES).map(([value, label]) => ({ value: value as CardType, label }))}
          hint={TYPE_HINTS[type]}
          {...bound('type')}
        />
        {type !== 'todo' && (
          <SelectField
            label="Assignee"
            options={choices("The project's holder of the role", agentsFor(agents, type))}
            {...bound('assignee')}
          />
        )}
        {type === 'code' && <SelectField label="Flow" options={FLOWS} {...bound('flow')} />}
        {type === 'code' && flow === 'code-group' && (
          <TextField
            label="Group"
            code
            hint="Tasks with the same name are merged together."
            {...bound('group')}
          />
        )}
        <NumberField
          label="Priority"
          min={-1000}
          max={1000}
          hint="Higher starts first."
          {...bound('priority')}
        />
        <StartField {...bound('start')} />
        {type !== 'todo' && <ColumnAgentFields project={values.project} {...bound('column_agents')} />}
      </div>
      <DependenciesField {...bound('after')} />
      {type === 'code' && flow === 'full' && (
        <>
          <AttemptsField {...bound('attempts')} />
          {values.attempts.length > 0 && (
            <SelectField label="Picked by" options={PICKERS} {...bound('picker')} />
          )}
        </>
      )}
      <CheckField label="Keep it in the backlog for now" {...bound('backlog')} />
    </RecordForm>
  );
}
