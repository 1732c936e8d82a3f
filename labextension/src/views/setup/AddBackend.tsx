import { type FormEvent, useState } from 'react';

import { Button } from '../common/buttons';
import { TextField } from '../common/Field';
import { Fields } from '../common/Fields';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';

/** Splits at spaces, except between quotes. */
function words(command: string): string[] {
  const found = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return found.map(word => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export function AddBackend() {
  const { client } = useServices();
  const [name, setName] = useState('');
  const [command, setCommand] = useState('');
  const task = useTask();
  const add = (event: FormEvent) => {
    event.preventDefault();
    task.run(async () => {
      await client.call('backend.add', { name, command: words(command) });
      setName('');
      setCommand('');
    });
  };
  return (
    <form className="timon-form" onSubmit={add}>
      <Fields held={task.busy}>
        <TextField label="Name" value={name} onChange={setName} placeholder="mine" code />
        <TextField
          label="Command"
          value={command}
          onChange={setCommand}
          placeholder="my-agent --acp"
          hint="Any program that speaks the Agent Client Protocol."
          code
        />
      </Fields>
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button
          type="submit"
          needs="agents:privileged-config"
          disabled={task.busy || !name || !command.trim()}
        >
          Add
        </Button>
      </div>
    </form>
  );
}
