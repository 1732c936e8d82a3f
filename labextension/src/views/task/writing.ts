import { type KeyboardEvent, useState } from 'react';

import { loadDraft, saveDraft } from '../chat/drafts';

/** A text that outlives the panel, and a reload. */
export function useKeptText(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => loadDraft(key).text);
  const edit = (typed: string) => {
    saveDraft(key, { text: typed, attachments: [] });
    setText(typed);
  };
  return [text, edit];
}

/** Ctrl+Enter submits and Escape leaves. Neither goes on to the drawer or the notebook around the form. */
export function formKeys(leave: () => void) {
  return (event: KeyboardEvent<HTMLFormElement>) => {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape') leave();
    else if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}
