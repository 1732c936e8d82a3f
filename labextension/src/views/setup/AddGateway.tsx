import { type FormEvent, useState } from 'react';

import { Button } from '../common/buttons';
import { CheckField, TextField } from '../common/Field';
import { Fields } from '../common/Fields';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem, Spinner } from '../common/states';
import { useServices } from '../services';
import { withKey } from '../vault/keys';
import { ValueField } from '../vault/ValueField';

const BLANK = { name: '', url: '', key: '', models: '', opencode: false };

export function AddGateway() {
  const services = useServices();
  const [draft, setDraft] = useState(BLANK);
  const { key, name, url, models, opencode } = draft;
  const lacking = useLacking('agents:privileged-config', ...(key ? ['vault:manage'] : []));
  const task = useTask();
  const change = (part: Partial<typeof BLANK>) => setDraft(last => ({ ...last, ...part }));
  const register = (secret?: string) =>
    services.client.call('backend.add_gateway', { name, url, secret, opencode, models: models.split(',') });
  const add = (event: FormEvent) => {
    event.preventDefault();
    if (task.busy) return;
    task.run(async () => {
      await (key ? withKey(services, name, key, register) : register());
      setDraft(BLANK);
    });
  };
  return (
    <form className="timon-form" aria-label="Add a chat endpoint" onSubmit={add}>
      <Fields held={task.busy}>
        <TextField label="Name" value={name} onChange={name => change({ name })} placeholder="ollama" code />
        <TextField
          label="Address"
          value={url}
          onChange={url => change({ url })}
          placeholder="http://localhost:11434/v1"
          hint="Ollama, vLLM or any other OpenAI-compatible endpoint."
          code
        />
        <ValueField
          label="Key"
          value={key}
          onChange={key => change({ key })}
          placeholder="Optional"
          hint="It goes into the vault."
        />
        <TextField
          label="Models"
          value={models}
          onChange={models => change({ models })}
          placeholder="All that it lists"
          code
        />
        <div>
          <CheckField
            label="Also use it in opencode"
            value={opencode}
            onChange={opencode => change({ opencode })}
          />
          <p className="timon-hint">
            By itself it can only chat. In opencode its models have tools and files.
          </p>
        </div>
      </Fields>
      <Problem message={task.error ?? lacking} />
      <div className="timon-actions">
        <Button type="submit" disabled={!name || !url.trim() || Boolean(lacking)}>
          {task.busy && <Spinner />}
          Add
        </Button>
      </div>
    </form>
  );
}
