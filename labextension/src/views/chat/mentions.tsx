import { type KeyboardEvent, type ReactNode, useCallback, useId, useState } from 'react';

import { useLoaded } from '../common/hooks';
import { useServices } from '../services';

const PAUSE_MS = 80;
const MOST_SHOWN = 8;

interface Mentions {
  list: ReactNode;
  /** For the text area. */
  attributes: { 'aria-controls'?: string; 'aria-activedescendant'?: string };
  /** True if the key was meant for the list. */
  takesKey: (event: KeyboardEvent) => boolean;
}

/** Offers paths in the agent's folder while the word before the caret starts with `@`. */
export function useMentions(
  agent: string,
  text: string,
  caret: number,
  replace: (from: number, to: number, text: string) => void
): Mentions {
  const { client } = useServices();
  const id = useId();
  const [dismissedAt, setDismissedAt] = useState<string | null>(null);
  const [selection, setSelection] = useState({ query: '', index: 0 });

  const typed = /(?:^|\s)@(\S*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1];
  const query = dismissedAt === text ? undefined : typed;
  const search = useCallback(
    () => client.call('agent.files', { name: agent, query }),
    [client, agent, query]
  );
  const { value, error } = useLoaded(query === undefined ? null : search, PAUSE_MS);
  if (query === undefined) return { list: null, attributes: {}, takesKey: () => false };

  const paths = (value ?? []).slice(0, MOST_SHOWN).map(match => match.path);
  const selected = selection.query === query ? selection.index : 0;
  const insert = (path: string) =>
    replace(caret - query.length, caret, /\s/.test(path) ? `"${path}" ` : `${path} `);

  const takesKey = ({ key }: KeyboardEvent) => {
    const path = paths[selected];
    const step = { ArrowDown: 1, ArrowUp: paths.length - 1 }[key];
    if (key === 'Escape') setDismissedAt(text);
    else if (path === undefined) return key === 'Enter' && !value && !error;
    else if (key === 'Enter' || key === 'Tab') insert(path);
    else if (step !== undefined) setSelection({ query, index: (selected + step) % paths.length });
    else return false;
    return true;
  };

  const list = (
    <div id={id} className="timon-mentions" role="listbox" aria-label="Files">
      {paths.map((path, index) => (
        <div
          key={path}
          id={`${id}-${index}`}
          role="option"
          title={path}
          aria-selected={index === selected}
          onMouseDown={event => {
            event.preventDefault();
            insert(path);
          }}
        >
          {path}
        </div>
      ))}
      {!paths.length && (
        <div className="timon-muted">{error ?? (value ? 'No file matches.' : 'Searching…')}</div>
      )}
    </div>
  );
  return {
    list,
    attributes: { 'aria-controls': id, 'aria-activedescendant': `${id}-${selected}` },
    takesKey
  };
}
