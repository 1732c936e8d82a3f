import { useState } from 'react';

import { Button } from './buttons';
import { useTask } from './hooks';
import { savedByKey } from './keys';
import { Problem } from './states';
import { useUnsavedChanges } from './unsaved';

interface TextEditorProps {
  label: string;
  initial: string;
  /** A refusal is shown, and the text is kept. */
  save: (text: string) => Promise<unknown>;
  /** After a save, or on Cancel. */
  onDone: () => void;
}

/** Edits one Markdown text. Ctrl/Cmd+S saves. */
export function TextEditor({ label, initial, save, onDone }: TextEditorProps) {
  const [text, setText] = useState(initial);
  const task = useTask();
  useUnsavedChanges(text !== initial);
  const submit = () => {
    if (!task.busy) task.run(() => save(text).then(onDone));
  };

  return (
    <div className="timon-text-editor" data-lm-suppress-shortcuts="true" {...savedByKey(submit)}>
      <textarea
        aria-label={label}
        autoFocus
        spellCheck={false}
        rows={Math.min(24, Math.max(6, initial.split('\n').length + 2))}
        // It closes once saved, and would take later typing with it.
        readOnly={task.busy}
        value={text}
        onChange={event => setText(event.target.value)}
      />
      <Problem message={task.error} />
      <div className="timon-actions">
        <Button look="primary" onClick={submit}>
          Save
        </Button>
        <Button onClick={onDone}>Cancel</Button>
      </div>
    </div>
  );
}
