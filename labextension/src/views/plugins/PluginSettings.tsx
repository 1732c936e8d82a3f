import type { Plugin } from '../../api/generated';
import { Button } from '../common/buttons';
import { useEdits } from '../common/edits';
import { SelectField, TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import { useServices } from '../services';

const SWITCH = [
  { value: 'true', label: 'On' },
  { value: 'false', label: 'Off' }
];

export function PluginSettings({ plugin: { id, settings } }: { plugin: Plugin }) {
  const { client } = useServices();
  const form = useEdits(Object.fromEntries(settings.map(({ name, value }) => [name, String(value)])));
  useUnsavedChanges(form.changed);
  const task = useTask();
  const save = async () => {
    await client.call('plugin.configure', { id, settings: form.changes });
    form.settle();
  };
  return (
    <form
      className="timon-plugin-section"
      aria-label="Settings"
      onSubmit={event => {
        event.preventDefault();
        task.run(save);
      }}
    >
      <h3>Settings</h3>
      {settings.map(({ name, value, description, secret }) => {
        const field = {
          label: name,
          value: form.values[name] ?? '',
          hint: secret ? `${description} Give the secret’s name, not its value.` : description,
          onChange: (text: string) => form.change({ [name]: text })
        };
        return typeof value === 'boolean' ? (
          <SelectField key={name} {...field} options={SWITCH} />
        ) : (
          <TextField key={name} {...field} code />
        );
      })}
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button type="submit" disabled={task.busy || !form.changed}>
          Save and restart it
        </Button>
      </div>
    </form>
  );
}
