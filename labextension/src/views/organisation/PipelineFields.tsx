import { useId } from 'react';

import type { Project, ProjectUpdateArguments } from '../../api/generated';
import { rulesIn } from '../agents/settings';
import type { useEdits } from '../common/edits';
import { CheckField, NumberField, SelectField, TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { Prose } from '../common/states';
import { preapprovalLimit, requiredLauncher, RULED_OUT } from '../policy/choices';
import { useCatalogue } from '../services';

const AUTONOMY: Record<Project['autonomy'], [label: string, meaning: string]> = {
  edit: [
    'Edit files',
    "They read and edit the task's files, look at its git history and run the project's check. " +
      'Any other command waits for your answer.'
  ],
  run: [
    'Edit files and run commands',
    'They also run commands, so an ordinary task gets merged without you. They still ask before they push, ' +
      'change branches, use sudo or gh, name your own checkout in a command, or use another tool.'
  ],
  bypass: ['Anything', 'They ask for nothing, and may change files anywhere. Denied tools still hold.']
};
const SANDBOXED = 'Commands run in the sandbox, as the operator’s policy requires.';
const NOT_SANDBOXED =
  "Commands are not sandboxed unless the agent's launcher is `sandbox`. They run under your account, and a " +
  'script or a test that an agent wrote can do whatever you can.';
const DELIVERIES: { value: Project['delivery']; label: string }[] = [
  { value: 'merge', label: 'Merged into the base branch' },
  { value: 'pull_request', label: 'Pushed, as a pull request (needs gh)' }
];

/** The settings as their form holds them. A new project starts with the daemon's defaults. */
export function pipelineOf(project: Project | undefined) {
  return {
    autonomy: project?.autonomy ?? 'run',
    check: project?.check ?? '',
    setup: project?.setup ?? '',
    copy_files: project?.copy_files.join('\n') ?? '',
    command_seconds: String(project?.command_seconds ?? 1800),
    concurrent_tasks: String(project?.concurrent_tasks ?? 4),
    approval: project?.approval ?? false,
    merger_always: project?.merger_always ?? false,
    delivery: project?.delivery ?? 'merge'
  };
}
type Pipeline = ReturnType<typeof pipelineOf>;
type Form = ReturnType<typeof useEdits<Pipeline>>;

export function pipelineArguments(changes: Partial<Pipeline>): Pick<ProjectUpdateArguments, keyof Pipeline> {
  const { copy_files, command_seconds, concurrent_tasks, ...rest } = changes;
  return {
    ...rest,
    copy_files: copy_files === undefined ? null : rulesIn(copy_files),
    command_seconds: command_seconds ? Number(command_seconds) : null,
    concurrent_tasks: concurrent_tasks ? Number(concurrent_tasks) : null
  };
}

export function AutonomyField({ form }: { form: Form }) {
  const name = useId();
  const { value, onChange } = form.bound('autonomy');
  const lacking = useLacking('agents:privileged-config');
  const { policy } = useCatalogue();
  const limit = preapprovalLimit(policy);
  return (
    <div className="timon-field timon-autonomy" role="radiogroup" aria-labelledby={name}>
      <strong id={name}>What may its agents do on a task, with no one watching?</strong>
      {Object.entries(AUTONOMY).map(([level, [label, meaning]]) => (
        <label key={level} title={level === 'bypass' ? lacking : undefined}>
          <input
            type="radio"
            name={name}
            value={level}
            checked={level === value}
            disabled={level === 'bypass' && Boolean(limit ?? lacking)}
            onChange={() => onChange(level as typeof value)}
          />
          <span>
            {label} {level === 'run' && <span className="timon-badge">default</span>}
            {level === 'bypass' && limit && RULED_OUT}
          </span>
          <span className="timon-hint">{meaning}</span>
        </label>
      ))}
      <p className="timon-notice">
        <Prose text={requiredLauncher(policy) === 'sandbox' ? SANDBOXED : NOT_SANDBOXED} /> An agent's own
        permissions apply as well. {limit && <Prose text={limit} />}
      </p>
    </div>
  );
}

export function PipelineFields({ form: { bound } }: { form: Form }) {
  const commandsLacking = useLacking('agents:privileged-config');
  return (
    <div className="timon-form">
      <TextField
        label="Check command"
        disabled={Boolean(commandsLacking)}
        code
        placeholder="pytest -q"
        hint={
          commandsLacking ??
          'It must pass before a review, and on the merged result. A failure goes back to the coder.'
        }
        {...bound('check')}
      />
      <TextField
        label="Set-up command"
        disabled={Boolean(commandsLacking)}
        code
        placeholder="npm ci"
        hint={commandsLacking ?? "Run once in each task's new worktree."}
        {...bound('setup')}
      />
      <TextField
        label="Files to copy"
        code
        rows={2}
        placeholder=".env"
        hint="From the folder into each worktree, one pattern per line. They are never committed."
        {...bound('copy_files')}
      />
      <div className="timon-field-pairs">
        <NumberField
          label="Seconds for a check or set-up"
          min={1}
          max={86_400}
          {...bound('command_seconds')}
        />
        <NumberField label="Tasks at once" min={1} max={1000} {...bound('concurrent_tasks')} />
      </div>
      <SelectField label="Finished work is" options={DELIVERIES} {...bound('delivery')} />
      <CheckField label="A person approves each merge" {...bound('approval')} />
      <CheckField label="The merger agent sees clean merges too" {...bound('merger_always')} />
    </div>
  );
}
