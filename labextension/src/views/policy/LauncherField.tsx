import { SelectField } from '../common/Field';
import { useCatalogue } from '../services';
import { requiredLauncher } from './choices';

const WITHOUT = 'It runs as you: a command that is allowed can read and change all that you can.';

export function LauncherField({ value, onChange }: { value: string; onChange: (launcher: string) => void }) {
  const { policy } = useCatalogue();
  const launchers = policy?.launchers ?? [];
  const required = requiredLauncher(policy);
  const chosen = launchers.find(launcher => launcher.name === value);
  const meaning = value ? (chosen?.description ?? '') : WITHOUT;
  return (
    <SelectField
      label="Launcher"
      value={value}
      options={[{ value: '', label: 'None' }, ...launchers.map(({ name }) => ({ value: name, label: name }))]}
      disabled={Boolean(required)}
      error={chosen?.problem ?? undefined}
      hint={required ? `The operator’s policy requires it. ${meaning}` : meaning}
      onChange={onChange}
    />
  );
}
