import { useCallback, useState } from 'react';

import type { SkillFile } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { useKept, useLive } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Loading, Problem } from '../common/states';
import { TextEditor } from '../common/TextEditor';
import { Markdown } from '../markdown/Markdown';
import { useServices } from '../services';

const MAIN = 'SKILL.md';
const HEADER = /^\s*(?:<!--(?:(?!-->)[^])*-->\s*)*-{3,}[ \t]*\n((?:[^]*?\n)?)-{3,}[ \t]*(?:\n|$)/;

export function SkillFiles({
  id,
  readOnly,
  startEditing
}: {
  id: string;
  readOnly: boolean;
  startEditing: boolean;
}) {
  const { client, host } = useServices();
  const lacking = useLacking('skills:manage');
  const [name, setName] = useState(MAIN);
  /** The file as it was when the edit began, or `true` until it has been read. */
  const [editing, setEditing] = useState<SkillFile | boolean>(startEditing);
  const { value: file, error } = useLive(
    useCallback(() => client.call('skill.get', { id, file: name }), [client, id, name]),
    'skills',
    'vault'
  );
  const others = useKept(file?.files) ?? [];
  if (file && editing === true) setEditing(file);
  const began = typeof editing === 'object' ? editing : undefined;
  const overtaken = began && file && file.revision !== began.revision;

  const save = async (text: string) => {
    const body = `${name} was changed elsewhere while you edited it. Saving replaces that change.`;
    if (overtaken && !(await host.confirm({ title: 'Save over the other change?', body, action: 'Save' })))
      throw new Error('Not saved. Copy your text and cancel to see the other change.');
    await client.call('skill.put', { id, name, text, revision: file?.revision ?? null });
  };
  return (
    <section className="timon-skill-section" aria-label="Files">
      <div className="timon-section-head">
        {others.length > 0 ? (
          <select
            aria-label="File"
            value={name}
            disabled={!!began}
            onChange={event => setName(event.target.value)}
          >
            {[MAIN, ...others].map(each => (
              <option key={each}>{each}</option>
            ))}
          </select>
        ) : (
          <h4>{MAIN}</h4>
        )}
        {file && !readOnly && !began && (
          <Button disabled={!!lacking} title={lacking} onClick={() => setEditing(file)}>
            <Icon name="edit" /> Edit
          </Button>
        )}
      </div>
      <Problem message={error} />
      {file?.masked && (
        <p className="timon-notice">
          <code>***</code> stands for a vault value. It is kept as long as its line is left as it is.
        </p>
      )}
      {began ? (
        <TextEditor
          label={`Text of ${name}`}
          initial={began.text}
          save={save}
          onDone={() => setEditing(false)}
        />
      ) : file ? (
        <Preview key={file.text} file={file} />
      ) : (
        !error && <Loading />
      )}
    </section>
  );
}

function Preview({ file: { file, text } }: { file: SkillFile }) {
  const markdown = /\.md$/i.test(file);
  const header = markdown ? HEADER.exec(text) : null;
  return (
    <div className="timon-skill-preview">
      {header?.[1] && <pre className="timon-muted">{header[1]}</pre>}
      {markdown ? <Markdown text={text.slice(header?.[0].length)} /> : <pre>{text}</pre>}
    </div>
  );
}
