import type { Allowance } from '../../api/generated';
import { Button } from '../common/buttons';
import { useEdits } from '../common/edits';
import { SelectField, TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { lackOf, useMe } from '../common/rights';
import { Problem, Prose } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import { useServices } from '../services';
import { useRights } from './useRights';

type Choice = Allowance['bundle'] | '';

const BUNDLES: { value: Choice; label: string }[] = [
  { value: 'viewer', label: 'Viewer: reads' },
  { value: 'developer', label: 'Developer: runs work, and chooses model profiles' },
  { value: 'admin', label: 'Admin: every right' },
  { value: 'none', label: 'None: only the rights ticked below' }
];
const NOTHING = { value: '', label: 'Nothing is given here' } as const;

interface GrantFormProps {
  kind: Allowance['kind'];
  /** Absent for a new one. */
  name: string | undefined;
  /** All of this kind: the operator's, and those made in Timon. */
  grants: Allowance[];
  onAdded: (name: string) => void;
}

export function GrantForm({ kind, name, grants, onAdded }: GrantFormProps) {
  const { client } = useServices();
  const [me, task, known] = [useMe(), useTask(), useRights()];
  const grantOf = (holder: string | undefined, source: Allowance['source']) =>
    grants.find(each => each.name === holder && each.source === source);
  const [given, fixed] = [grantOf(name, 'timon'), grantOf(name, 'operator')];
  const form = useEdits<{ name: string; bundle: Choice; rights: string }>({
    name: name ?? '',
    bundle: given?.bundle ?? (name ? '' : 'viewer'),
    rights: given?.rights.join(' ') ?? ''
  });
  useUnsavedChanges(form.changed);
  const { bundle } = form.values;
  // Adding it again would replace what it has.
  const taken = !name && grantOf(form.values.name.trim(), 'timon');
  const [rights, ticked] = [known.value ?? [], form.values.rights.split(' ')];
  const isBundled = (right: string) =>
    rights.some(each => each.name === right && bundle && each.bundles.includes(bundle));
  const tick = (right: string, on: boolean) => {
    const kept = rights.map(each => each.name).filter(each => (each === right ? on : ticked.includes(each)));
    form.bound('rights').onChange(kept.join(' '));
  };
  const save = async () => {
    const holder = { name: form.values.name.trim(), group: kind === 'group' };
    const further = ticked.filter(right => right && !isBundled(right));
    if (bundle) await client.call('account.grant', { ...holder, bundle, rights: further });
    else if (given) await client.call('account.revoke', holder);
    form.settle();
    if (!name) onAdded(holder.name);
  };
  return (
    <form
      className="timon-form"
      aria-label="Grant"
      onSubmit={event => {
        event.preventDefault();
        if (!task.busy) task.run(save);
      }}
    >
      {!name && (
        <TextField
          label="Name"
          hint="Exactly as JupyterHub has it."
          error={
            taken && !task.busy
              ? `${taken.name} has a grant already. Choose it in the list to change that.`
              : undefined
          }
          code
          autoFocus
          {...form.bound('name')}
        />
      )}
      {fixed && (
        <p className="timon-hint">
          The operator gives it {[fixed.bundle, ...fixed.rights].join(', ')}. What you give here is added to
          that.
        </p>
      )}
      <SelectField<Choice>
        label="Bundle"
        options={name ? [NOTHING, ...BUNDLES] : BUNDLES}
        {...form.bound('bundle')}
      />
      {bundle && bundle !== 'admin' && (
        <fieldset className="timon-further-rights">
          <legend>Further rights</legend>
          {rights
            .filter(right => !isBundled(right.name))
            .map(({ name, allows }) => (
              <label key={name} className="timon-check" title={lackOf(me, { needs: name })}>
                <input
                  type="checkbox"
                  checked={ticked.includes(name)}
                  disabled={Boolean(lackOf(me, { needs: name }))}
                  onChange={event => tick(name, event.target.checked)}
                />
                <code>{name}</code>
                <span className="timon-hint">
                  <Prose text={allows} />
                </span>
              </label>
            ))}
        </fieldset>
      )}
      <Problem message={task.error ?? known.error} />
      <div className="timon-actions">
        <Button
          type="submit"
          look="primary"
          disabled={!form.changed || !form.values.name.trim() || Boolean(taken)}
        >
          {name ? 'Save' : 'Add'}
        </Button>
        <span className="timon-hint">It holds at once, also for running agents.</span>
      </div>
    </form>
  );
}
