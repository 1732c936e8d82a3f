import { type ReactNode, useCallback, useMemo, useState } from 'react';

import type { Agent, DocInfo } from '../../api/generated';
import { IconButton, LinkButton } from '../common/buttons';
import { useLoaded } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Loading, Problem } from '../common/states';
import { Markdown } from '../markdown/Markdown';
import { attempt, useServices } from '../services';
import { usePendingSave } from './tab';
import { useDocText } from './useDocText';

/** A doc may hold 2 MB, which would take seconds to draw. */
const RENDERED_CHARACTERS = 20_000;

function startAtTheEnd(box: HTMLTextAreaElement | null): void {
  box?.setSelectionRange(box.value.length, box.value.length);
}

interface DocCardProps {
  file: string;
  /** Undefined until it is read. */
  text: string | undefined;
  onChange: (text: string) => void;
  problem?: string;
  initiallyEditing?: boolean;
  children?: ReactNode;
}

/** A doc as it reads, or its source. */
export function DocCard({ file, text, onChange, problem, initiallyEditing = false, children }: DocCardProps) {
  const [editing, setEditing] = useState(initiallyEditing);
  const lacking = useLacking('agents:manage');
  const verb = editing ? 'Preview' : 'Edit';
  return (
    <section className="timon-doc" aria-label={file}>
      <div className="timon-row timon-doc-head">
        <strong className="timon-ellipsis timon-spacer">{file}</strong>
        <LinkButton
          aria-label={`${verb} ${file}`}
          title={lacking}
          disabled={Boolean(lacking)}
          onClick={() => setEditing(!editing)}
        >
          {verb}
        </LinkButton>
        {children}
      </div>
      <Problem message={problem} />
      {text === undefined ? (
        !problem && <Loading />
      ) : editing ? (
        <textarea
          aria-label={`Text of ${file}`}
          autoFocus
          data-code
          rows={10}
          value={text}
          ref={initiallyEditing ? startAtTheEnd : undefined}
          onChange={event => onChange(event.target.value)}
        />
      ) : (
        <div className="timon-doc-text" tabIndex={0}>
          <Markdown key={text} text={text.slice(0, RENDERED_CHARACTERS)} />
          {text.length > RENDERED_CHARACTERS && <p className="timon-hint">Edit shows the rest.</p>}
        </div>
      )}
    </section>
  );
}

interface SavedDocProps {
  agent: string;
  file: string;
  /** Absent once it is removed. */
  doc: DocInfo | undefined;
  isNew: boolean;
  onChanged: () => void;
}

/** Holds its own changes until the editor's Save. */
export function SavedDoc({ agent, file, doc, isNew, onChanged }: SavedDocProps) {
  const { client, host } = useServices();
  // Each new listing reads it again.
  const read = useLoaded(
    useMemo(
      () => (doc ? () => client.call('agent.doc.get', { agent, file: doc.name }) : null),
      [client, agent, doc]
    )
  );
  const [saved, remember] = useDocText(read.value);
  const [draft, setDraft] = useState<{ text: string; from?: string }>();
  const lacking = useLacking('agents:manage');

  const save = useCallback(
    async ({ name }: Agent) => {
      if (!draft) return;
      await client.call('agent.doc.put', { agent: name, file, text: draft.text });
      remember(draft.text);
      setDraft(last => (last === draft ? undefined : last && { ...last, from: draft.text }));
      onChanged();
    },
    [client, file, draft, remember, onChanged]
  );
  usePendingSave(draft ? save : null);

  const remove = async () => {
    const body = `New conversations with ${agent} will no longer get it. The History tab can bring it back.`;
    if (!(await host.confirm({ title: `Remove ${file}?`, body, action: 'Remove' }))) return;
    await client.call('agent.doc.rm', { agent, file });
    setDraft(undefined);
    onChanged();
  };
  if (!doc && !draft) return null;
  const overtaken = draft && (!doc || (draft.from !== saved && draft.text !== saved));
  return (
    <DocCard
      file={file}
      text={draft?.text ?? saved}
      problem={
        overtaken
          ? 'It was changed or removed elsewhere while you edited it. Saving puts your text in its place.'
          : read.error
      }
      key={String(isNew)}
      initiallyEditing={isNew}
      onChange={text => setDraft(text === saved ? undefined : { text, from: draft?.from ?? saved })}
    >
      <IconButton
        icon="remove"
        label={`Remove ${file}`}
        title={lacking ?? `Remove ${file}`}
        disabled={Boolean(lacking)}
        onClick={() => attempt(host, remove)}
      />
    </DocCard>
  );
}
