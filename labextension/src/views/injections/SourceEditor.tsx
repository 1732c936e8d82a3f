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
  if (error) {
    return (
      <Problem message={error}>
        <LinkButton onClick={onDone}>Close</LinkButton>
      </Problem>
    );
  }
  if (!source) return <Loading />;
  const clashes = kind === 'doc' && held && held.name === key?.toLowerCase() && held.text !== source.text;
  const save = async (text: string) => {
    await client.call('prompt.save', { kind, key, agent, text, revision: source.revision });
    onSaved();
  };
  return (
    <>
      <p className="timon-hint">
        {kind === 'skill' && 'This is the whole SKILL.md. '}
        {clashes &&
          'This is the saved text. The form holds another, which saving the agent puts in its place. '}
        {reachOfEdit(item)}
      </p>
      <TextEditor label={`Text of ${source.name}`} initial={source.text} save={save} onDone={onDone} />
    </>
  );
}
