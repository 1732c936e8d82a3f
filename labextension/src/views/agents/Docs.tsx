import { type KeyboardEvent, useCallback, useState } from 'react';

import { Button, Icon } from '../common/buttons';
import { useKept, useLive, useTask } from '../common/hooks';
import { useReadOnly } from '../common/readOnly';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { useServices } from '../services';
import { DocCard, SavedDoc } from './DocCard';
import type { SavedTabProps } from './tab';

export const SYSTEM_PROMPT = 'system-prompt.md';

const SUGGESTED = {
  'SOUL.md': 'Its character and values',
  'directives.md': 'Standing orders',
  'charter.md': 'What it answers for',
  'rules.md': 'What it must and must not do',
  'style.md': 'How it writes'
};

export function Docs({ agent: { name: agent }, settings, change }: SavedTabProps) {
  const { client } = useServices();
  const list = useLive(
    useCallback(() => client.call('agent.doc.list', { agent }), [client, agent]),
    'docs'
  );
  const docs = useKept(list.value);
  // One that is removed elsewhere stays mounted, since it may hold unsaved text.
  const [seen, setSeen] = useState<string[]>([]);
  // Those of its stages are in a folder, and on the Prompts tab.
  const unseen = docs
    ?.map(doc => doc.name)
    .filter(file => file !== SYSTEM_PROMPT && !file.includes('/') && !seen.includes(file));
  if (unseen?.length) setSeen([...seen, ...unseen]);
  const [added, setAdded] = useState<string>();
  const [lacking, readOnly] = [useLacking('agents:manage'), useReadOnly()];
  const task = useTask();

  if (!docs && list.error)
    return <Failure title="The docs cannot be listed" message={list.error} retry={list.reload} />;
  if (!docs) return <Loading />;

  const exists = (file: string) => docs.some(doc => doc.name.toLowerCase() === file.toLowerCase());
  const add = (file: string, done?: () => void) =>
    task.run(async () => {
      if (exists(file)) throw new Error(`${file} already exists. Choose another name.`);
      // A doc is never empty, and a heading tells the agent nothing that the user did not write.
      await client.call('agent.doc.put', { agent, file, text: `# ${file.slice(0, -3)}\n\n` });
      setAdded(file);
      list.reload();
      done?.();
    });
  return (
    <section className="timon-form timon-docs" aria-label="Docs">
      <div>
        <h4>Docs</h4>
        <p className="timon-hint">These Markdown files are part of the prompt of each new conversation.</p>
      </div>
      <DocCard file={SYSTEM_PROMPT} text={settings.prompt} onChange={prompt => change({ prompt })} />
      {seen.map(file => (
        <SavedDoc
          key={file}
          agent={agent}
          file={file}
          doc={docs.find(doc => doc.name === file)}
          isNew={file === added}
          onChanged={list.reload}
        />
      ))}
      {!readOnly && (
        <>
          <div className="timon-suggested-docs">
            {Object.entries(SUGGESTED)
              .filter(([file]) => !exists(file))
              .map(([file, purpose]) => (
                <button
                  key={file}
                  type="button"
                  title={lacking}
                  disabled={Boolean(lacking)}
                  onClick={() => add(file)}
                >
                  <Icon name="add" />
                  <span className="timon-unseen">Create</span>
                  <span>
                    <strong>{file}</strong> <small>{purpose}</small>
                  </span>
                </button>
              ))}
          </div>
          <AnotherDoc lacking={lacking} onAdd={add} />
        </>
      )}
      <Problem message={task.error ?? list.error} />
    </section>
  );
}

function AnotherDoc(props: { lacking?: string; onAdd: (file: string, done: () => void) => void }) {
  const [typed, setTyped] = useState('');
  const name = typed.trim();
  const add = () => props.onAdd(`${name.replace(/\.md$/i, '')}.md`, () => setTyped(''));
  const onKeyDown = (event: KeyboardEvent) => event.key === 'Enter' && name && add();
  return (
    <div className="timon-inline-form" title={props.lacking}>
      <input
        aria-label="File name"
        placeholder="another.md"
        data-code
        spellCheck={false}
        disabled={Boolean(props.lacking)}
        value={typed}
        onChange={event => setTyped(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <Button disabled={!name} onClick={add}>
        Add a doc
      </Button>
    </div>
  );
}
