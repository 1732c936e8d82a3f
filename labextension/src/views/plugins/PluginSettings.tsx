import { useState } from 'react';

import type { Plugin } from '../../api/generated';
import { Button } from '../common/buttons';
import { SelectField, TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';

const SWITCH = [
  { value: 'true', label: 'On' },
  { value: 'false', label: 'Off' }
];

export function PluginSettings({ plugin: { id, settings } }: { plugin: Plugin }) {
  const { client } = useServices();
  const [typed, setTyped] = useState<Partial<Record<string, string>>>({});
  const task = useTask();
  const save = async () => {
    await client.call('plugin.configure', { id, settings: typed });
    setTyped({});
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
          value: typed[name] ?? String(value),
          hint: secret ? `${description} Give the secret’s name, not its value.` : description,
          onChange: (text: string) => setTyped({ ...typed, [name]: text })
        };
        return typeof value === 'boolean' ? (
          <SelectField key={name} {...field} options={SWITCH} />
        ) : (
          <TextField key={name} {...field} code />
        );
      })}
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button type="submit" disabled={task.busy || Object.keys(typed).length === 0}>
          Save and restart it
        </Button>
      </div>
    </form>
  );
}
