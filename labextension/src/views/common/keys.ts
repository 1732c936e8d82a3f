import type { KeyboardEvent } from 'react';

/** Ctrl+Enter submits and Escape leaves. Neither goes on to the drawer or the notebook around the form. */
export function formKeys(leave: () => void) {
  return (event: KeyboardEvent<HTMLFormElement>) => {
    if (event.key === 'Escape') leave();
    else if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}

/** An editor's props: Ctrl/Cmd+S saves it, in place of the page or the notebook around it. */
export function savedByKey(save: () => void) {
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    save();
  };
  return { onKeyDown, 'data-saved-by-key': true };
}
