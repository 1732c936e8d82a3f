import type { Column, Project } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { useEdits } from '../common/edits';
import { CheckField, SelectField, TextField } from '../common/Field';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { attempt, useCatalogue, useServices } from '../services';
import { isValidFor, projectFirst } from '../stages/names';

const PLACES: { value: Column['place']; label: string }[] = [
  { value: 'after', label: 'After the work, ahead of Done' },
  { value: 'before', label: 'Before the work, ahead of Ready' }
];

interface ColumnFormProps extends Pick<PageProps, 'onTarget'> {
  project: Project;
  /** Absent for a new one. */
  column?: Column;
}

export function ColumnForm({ project, column, onTarget }: ColumnFormProps) {
  const { client, catalogue, host } = useServices();
  const { agents } = useCatalogue();
  const side = (place: Column['place']) => project.columns.filter(each => each.place === place);
  const { values, changes, changed, bound } = useEdits({
    name: column?.name ?? '',
    place: column?.place ?? 'after',
    position: column ? String(side(column.place).indexOf(column) + 1) : '',
    runs_agent: column?.runs_agent ?? false,
    agent: column?.agent ?? '',
    instructions: column?.instructions ?? '',
    automatic: column?.automatic ?? false
  });
  const others = side(values.place).filter(each => each !== column);
  const positions = [...others.map(each => `Left of ${each.name}`), 'Last'];
  const stage =
    column?.stage ??
    values.name
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_]+/gu, '-');
  const offered = projectFirst(
    agents.filter(agent => isValidFor(agent, stage)),
    { project: project.name }
  );

  const save = async () => {
    const { name, position, ...rest } = changes;
    const given = {
      ...rest,
      project: project.name,
      position: position ? Number(position) : undefined,
      runs_agent: values.runs_agent,
      automatic: values.automatic && values.place === 'after'
    };
    await (column
      ? client.call('column.update', { ...given, name: column.name, new_name: name })
      : client.call('column.add', { ...given, name: values.name }));
    await catalogue.refresh();
    return {};
  };
  const remove = async () => {
    const body =
      'Its cards go to the backlog with their work, and its runs are stopped. What agents have on this stage is kept, flagged as orphaned.';
    if (!(await host.confirm({ title: `Delete the column ${values.name}?`, body, action: 'Delete' }))) return;
    await client.call('column.delete', { project: project.name, name: column?.name ?? '' });
    return {};
  };
  const configure = column?.agent && host.editAgent && (
    <LinkButton onClick={() => attempt(host, () => host.editAgent?.(column.agent ?? '', 'Stages'))}>
      Set the prompt, skills, tools and auditor of {column.agent} here
    </LinkButton>
  );
  return (
    <RecordForm
      title={`${column ? 'Column' : 'New column'} in ${project.name}`}
      isNew={!column}
      closes
      changed={changed}
      lacking={useLacking('agents:manage')}
      actions={column ? [{ label: 'Delete…', run: remove }] : []}
      {...{ save, onTarget }}
    >
      <TextField label="Name" autoFocus placeholder="Such as QA or Triage" {...bound('name')} />
      <div className="timon-field-pairs">
        <SelectField label="Place" options={PLACES} {...bound('place')} />
        {others.length > 0 && (
          <SelectField
            label="Position"
            options={positions.map((label, index) => ({ value: String(index + 1), label }))}
            {...bound('position')}
            value={String(Math.min(Number(values.position) || Infinity, positions.length))}
          />
        )}
      </div>
      <CheckField label="Run an agent on each task that enters" {...bound('runs_agent')} />
      {values.runs_agent ? (
        <>
          <SelectField
            label="Agent"
            hint={<>A task can name another. {configure}</>}
            options={[
              { value: '', label: 'None: each task names its own' },
              ...offered.map(name => ({ value: name, label: name }))
            ]}
            {...bound('agent')}
          />
          <TextField
            label="Instructions"
            rows={5}
            placeholder="What the agent is to do with each task here."
            hint={`When it succeeds, the task moves to the next column${values.place === 'after' ? ', or on to Done. What it changes is checked and reviewed before any merge' : ', or starts'}.`}
            {...bound('instructions')}
          />
        </>
      ) : (
        <p className="timon-hint">Cards rest here until you move them on.</p>
      )}
      {values.place === 'after' && (
        <CheckField label="Every task enters it between its review and its merge" {...bound('automatic')} />
      )}
    </RecordForm>
  );
}
