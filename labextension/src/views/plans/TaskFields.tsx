import { CheckField, SelectField, TextField } from '../common/Field';
import { useCatalogue } from '../services';
import { agentsFor } from '../stages/names';
import { flowOf, type PlannedTask } from './editing';

const TYPES: { value: PlannedTask['type']; label: string }[] = [
  { value: 'code', label: 'Code' },
  { value: 'research', label: 'Research' },
  { value: 'review', label: 'Review' },
  { value: 'doc', label: 'Doc' },
  { value: 'todo', label: 'To-do for you' }
];
const FLOWS: { value: ReturnType<typeof flowOf>; label: string }[] = [
  { value: 'full', label: 'With review' },
  { value: 'code-self', label: 'No review' },
  { value: 'code-group', label: 'Group, no review' }
];

interface Props {
  task: PlannedTask;
  /** What it may wait for: labels, by key or task ID. */
  others: Map<string, string>;
  onChange: (change: Partial<PlannedTask>) => void;
}

export function TaskFields({ task, others, onChange }: Props) {
  const { agents } = useCatalogue();
  const assignees = [
    { value: '', label: "The project's agent" },
    ...agentsFor(agents, task.type).map(({ name }) => ({ value: name, label: name }))
  ];
  const flow = flowOf(task);
  const setAwaited = (key: string, awaited: boolean) =>
    onChange({ after: awaited ? [...task.after, key] : task.after.filter(each => each !== key) });
  return (
    <div className="timon-planned-fields">
      <TextField label="Title" value={task.title} autoFocus onChange={title => onChange({ title })} />
      <TextField label="Description" rows={4} value={task.body} onChange={body => onChange({ body })} />
      <div className="timon-planned-choices">
        <SelectField label="Type" value={task.type} options={TYPES} onChange={type => onChange({ type })} />
        {task.type !== 'todo' && (
          <SelectField
            label="Assignee"
            value={task.assignee ?? ''}
            options={assignees}
            onChange={name => onChange({ assignee: name || null })}
          />
        )}
        {task.type === 'code' && (
          <SelectField label="Flow" value={flow} options={FLOWS} onChange={flow => onChange({ flow })} />
        )}
        {task.type === 'code' && flow === 'code-group' && (
          <TextField
            label="Group"
            code
            value={task.group ?? ''}
            onChange={group => onChange({ flow, group: group || null })}
          />
        )}
      </div>
      {others.size > 0 && (
        <fieldset>
          <legend>Waits for</legend>
          <div>
            {[...others].map(([key, label]) => (
              <CheckField
                key={key}
                label={label}
                value={task.after.includes(key)}
                onChange={awaited => setAwaited(key, awaited)}
              />
            ))}
          </div>
        </fieldset>
      )}
    </div>
  );
}
