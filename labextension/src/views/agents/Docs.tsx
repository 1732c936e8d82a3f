import { type FormEvent, useCallback, useContext, useState } from 'react';

import { Button, Icon, IconButton } from '../common/buttons';
import { TextField } from '../common/Field';
import { useLoaded, useTask } from '../common/hooks';
import { Failure, Loading, Problem } from '../common/states';
import { UnsavedContext, useUnsavedChanges } from '../common/unsaved';
import { attempt, useServices } from '../services';

export const SYSTEM_PROMPT = 'system-prompt.md';

interface DocText {
  /** Empty for a new doc. */
  name: string;
  text: string;
}

export function Docs({ agent }: { agent: string }) {
  const { client, host } = useServices();
  const docs = useLoaded(useCallback(() => client.call('agent.doc.list', { agent }), [client, agent]));
  const [editing, setEditing] = useState<DocText | null>(null);
  const [lastOpened, setLastOpened] = useState<string>();

  if (docs.error)
    return <Failure title="The docs cannot be listed" message={docs.error} retry={docs.reload} />;
  if (!docs.value) return <Loading />;
  if (editing) {
    const done = () => {
      setLastOpened(editing.name);
      setEditing(null);
      docs.reload();
    };
    return <DocForm agent={agent} doc={editing} taken={docs.value.map(doc => doc.name)} onDone={done} />;
  }

  const open = async (file: string) => setEditing(await client.call('agent.doc.get', { agent, file }));
  const remove = async (file: string) => {
    const body = `New conversations with ${agent} will no longer get it.`;
    if (!(await host.confirm({ title: `Remove ${file}?`, body, action: 'Remove' }))) return;
    await client.call('agent.doc.rm', { agent, file });
    docs.reload();
  };
  return (
    <div className="timon-body timon-form">
      <p className="timon-hint">These Markdown files make up the prompt of each new conversation.</p>
      <ul>
        {docs.value.map(({ name }) => (
          <li key={name} className="timon-row">
            <button
              type="button"
              className="timon-list-item"
              autoFocus={name === lastOpened}
              onClick={() => attempt(host, () => open(name))}
            >
              <Icon name="file" />
              <span className="timon-ellipsis">{name}</span>
            </button>
            {name !== SYSTEM_PROMPT && (
              <IconButton
                icon="remove"
                label={`Remove ${name}`}
                onClick={() => attempt(host, () => remove(name))}
              />
            )}
          </li>
        ))}
      </ul>
      <div className="timon-actions">
        <Button autoFocus={lastOpened === ''} onClick={() => setEditing({ name: '', text: '' })}>
          Add a doc
        </Button>
      </div>
    </div>
  );
}

function DocForm(props: { agent: string; doc: DocText; taken: string[]; onDone: () => void }) {
  const { agent, doc, taken, onDone } = props;
  const { client, host } = useServices();
  const unsaved = useContext(UnsavedContext);
  const [name, setName] = useState(doc.name);
  const [text, setText] = useState(doc.text);
  const task = useTask();
  const changed = name !== doc.name || text !== doc.text;
  useUnsavedChanges(changed);

  const save = (event: FormEvent) => {
    event.preventDefault();
    const file = /\.md$/i.test(name) ? name : `${name}.md`;
    task.run(async () => {
      if (!doc.name && taken.some(other => other.toLowerCase() === file.toLowerCase())) {
        throw new Error(`${file} already exists. Choose another name.`);
      }
      await client.call('agent.doc.put', { agent, file, text });
      onDone();
    });
  };
  const cancel = async () => {
    if (await unsaved.mayLeave(host)) onDone();
  };
  return (
    <form className="timon-view" onSubmit={save}>
      <div className="timon-body timon-form timon-doc-form">
        {!doc.name && (
          <TextField label="File name" placeholder="SOUL.md" value={name} onChange={setName} code autoFocus />
        )}
        <TextField
          label={doc.name || 'Text'}
          rows={8}
          value={text}
          onChange={setText}
          code
          autoFocus={Boolean(doc.name)}
        />
      </div>
      <div className="timon-form-foot">
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={task.busy || !changed || !name}>
            Save
          </Button>
          <Button onClick={() => attempt(host, cancel)}>Cancel</Button>
        </div>
      </div>
    </form>
  );
}
