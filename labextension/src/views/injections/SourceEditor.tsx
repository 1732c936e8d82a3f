import { useCallback } from 'react';

import type { Injection, Operations } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { useLoaded } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import { TextEditor } from '../common/TextEditor';
import { useServices } from '../services';
import { reachOfEdit } from './wording';

type EditableKind = Operations['prompt.source']['arguments']['kind'];

/** A doc that a form around the list holds too. */
export interface HeldDoc {
  name: string;
  text: string;
  onSaved: (text: string) => void;
}

interface SourceEditorProps {
  item: Pick<Injection, 'kind' | 'key'>;
  agent?: string;
  held?: HeldDoc;
  onSaved: () => void;
  onDone: () => void;
}

/** Edits the source as it is now: the item may be an older text, or only one line of a skill. */
export function SourceEditor({ item, agent, held, onSaved, onDone }: SourceEditorProps) {
  const { client } = useServices();
  const [kind, key] = [item.kind as EditableKind, item.key];
  const { value: source, error } = useLoaded(
    useCallback(() => client.call('prompt.source', { kind, key, agent }), [client, kind, key, agent])
  );
  const twin = kind === 'doc' && held?.name === key?.toLowerCase() ? held : undefined;
  const clash =
    source && twin && twin.text.trim() !== source.text.trim()
      ? `The form holds another text than ${source.name}. Save the agent, or edit the prompt in the form.`
      : undefined;
  if (error ?? clash) {
    return (
      <Problem message={error ?? clash}>
        <LinkButton onClick={onDone}>Close</LinkButton>
      </Problem>
    );
  }
  if (!source) return <Loading />;
  const save = async (text: string) => {
    await client.call('prompt.save', { kind, key, agent, text, revision: source.revision });
    twin?.onSaved(text);
    onSaved();
  };
  return (
    <>
      <p className="timon-hint">
        {kind === 'skill' && 'This is the whole SKILL.md. '}
        {reachOfEdit(item)}
      </p>
      <TextEditor label={`Text of ${source.name}`} initial={source.text} save={save} onDone={onDone} />
    </>
  );
}
