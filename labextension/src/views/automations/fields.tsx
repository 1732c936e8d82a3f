/** What the forms of routines and triggers share. */
import type { Routine } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { SelectField } from '../common/Field';
import { useCatalogue } from '../services';
import { isValidFor, takesTasks } from '../stages/names';

interface Bound<Value = string> {
  value: Value;
  onChange: (value: Value) => void;
}

export type TaskKind = NonNullable<Routine['task_type']> | '';

/** `none` is the label of the empty choice, and `kind` is the type of task that the agent gets. */
export function AgentField({ none, kind, ...bound }: Bound & { none: string; kind: TaskKind }) {
  const options = useCatalogue()
    .agents.filter(agent => (kind ? isValidFor(agent, kind) : takesTasks(agent)))
    .map(({ name }) => ({ value: name, label: name }));
  return <SelectField label="Agent" options={[{ value: '', label: none }, ...options]} {...bound} />;
}

export function ProjectField({ none, ...bound }: Bound & { none: string }) {
  const options = useCatalogue().projects.map(({ name }) => ({ value: name, label: name }));
  return <SelectField label="Project" options={[{ value: '', label: none }, ...options]} {...bound} />;
}

export function TaskKindField(bound: Bound<TaskKind>) {
  return (
    <SelectField<TaskKind>
      label="Type of task"
      options={[
        { value: '', label: "By the agent's role" },
        { value: 'research', label: 'Research: it reports' },
        { value: 'code', label: 'Code: reviewed and merged' },
        { value: 'review', label: 'Review' },
        { value: 'doc', label: 'Doc' }
      ]}
      {...bound}
    />
  );
}

export function SetUpBy({ of }: { of?: Pick<Routine, 'creator' | 'highest_mode' | 'plugin'> }) {
  if (of?.plugin) {
    return (
      <p className="timon-notice">
        The plugin {of.plugin} set this up. While that is installed, its permissions limit what this can do,
        also after you edit it.
      </p>
    );
  }
  if (!of?.highest_mode) return null;
  return (
    <p className="timon-notice">
      <AgentName name={of.creator} /> set this up. It runs with that agent's rights, in the mode{' '}
      {of.highest_mode} at most, also after you edit it.
    </p>
  );
}

export function OnlyWhileRunning() {
  // Under a Hub the page's list says so, and the advice is another.
  return useCatalogue().hub ? null : (
    <p className="timon-hint">
      Nothing runs while Timon is stopped. When it starts again, a schedule that was due runs once.{' '}
      <code>timon daemon install</code> keeps it running without JupyterLab.
    </p>
  );
}

export function StoppedByHub() {
  const { hub } = useCatalogue();
  if (!hub) return null;
  return (
    <p className="timon-notice" role="note" data-warning={!hub.sparesRoutines}>
      A stopped server runs nothing.{' '}
      {hub.sparesRoutines
        ? 'While a schedule or a webhook is enabled, JupyterHub counts this server as active. It can still be stopped in other ways.'
        : 'JupyterHub may stop this one when it is idle, and a schedule or a webhook does not start it again. The Hub’s operator can have them keep it active.'}{' '}
      After a stop, a schedule that was due runs once.
    </p>
  );
}
