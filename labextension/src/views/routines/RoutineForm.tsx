import type { Routine } from '../../api/generated';
import {
  AgentField,
  OnlyWhileRunning,
  ProjectField,
  SetUpBy,
  type TaskKind,
  TaskKindField
} from '../automations/fields';
import { ScheduleFields, usualSchedule } from '../automations/ScheduleFields';
import { useEdits } from '../common/edits';
import { TextField } from '../common/Field';
import { RecordForm } from '../common/RecordForm';
import type { PageProps } from '../page';
import { useServices } from '../services';

interface RoutineFormProps extends Pick<PageProps, 'onTarget'> {
  routine?: Routine;
  lacking?: string;
}

export function RoutineForm({ routine, lacking, onTarget }: RoutineFormProps) {
  const { client, host } = useServices();
  const { name = '', agent = '', prompt = '' } = routine ?? {};
  const { cron, timezone } = routine ?? usualSchedule();
  const kind: TaskKind = routine?.task_type ?? '';
  const form = useEdits({ name, agent, prompt, cron, timezone, kind, project: routine?.project ?? '' });
  const { values, bound } = form;

  const save = async () => {
    if (!routine) {
      const { kind: chosen, ...settings } = values;
      const made = await client.call('routine.create', { ...settings, task_type: chosen || null });
      return { item: made.id };
    }
    const { name: new_name, kind: chosen, ...changes } = form.changes;
    const type = { task_type: chosen || null, by_role: chosen === '' };
    await client.call('routine.update', { ...changes, ...type, name: routine.id, new_name });
    form.settle();
    return undefined;
  };
  const remove = async (id: string) => {
    const body = 'Its history goes with it. The tasks that it opened stay on the board.';
    if (!(await host.confirm({ title: `Delete the routine ${name}?`, body, action: 'Delete' })))
      return undefined;
    await client.call('routine.delete', { name: id });
    return {};
  };
  return (
    <RecordForm
      title={routine ? `Routine ${name}` : 'New routine'}
      isNew={!routine}
      changed={form.changed}
      lacking={lacking}
      save={save}
      actions={routine ? [{ label: 'Delete…', run: () => remove(routine.id) }] : []}
      onTarget={onTarget}
    >
      <SetUpBy of={routine} />
      <TextField
        label="Name"
        autoFocus={!routine}
        placeholder="Morning report"
        hint="It is also the title of each task."
        {...bound('name')}
      />
      <div className="timon-side-by-side-fields">
        <AgentField none="Choose one" kind={values.kind} {...bound('agent')} />
        <ProjectField none="The agent's own" {...bound('project')} />
        <TaskKindField {...bound('kind')} />
      </div>
      <TextField
        label="Prompt"
        rows={6}
        placeholder="Read yesterday's commits, and report what a teammate should know."
        {...bound('prompt')}
      />
      <ScheduleFields cron={values.cron} timezone={values.timezone} change={form.change} />
      <OnlyWhileRunning />
    </RecordForm>
  );
}
