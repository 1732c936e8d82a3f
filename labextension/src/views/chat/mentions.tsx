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

type Replace = (from: number, to: number, text: string) => void;

export interface Completions {
  label: string;
  noMatch: string;
  pauseMs: number;
  find: (query: string) => Promise<string[]>;
}

/** Offers paths in the agent's folder while the word before the caret starts with `@`. */
export function useMentions(agent: string, text: string, caret: number, replace: Replace): Mentions {
  const { client } = useServices();
  const find = useCallback(
    async (query: string) =>
      (await client.call('agent.files', { name: agent, query })).map(({ path }) => path),
    [client, agent]
  );
  const files = { label: 'Files', noMatch: 'No file matches.', pauseMs: PAUSE_MS, find };
  return useCompletions(files, text, caret, replace);
}

export function useCompletions(source: Completions, text: string, caret: number, replace: Replace): Mentions {
  const { find } = source;
  const id = useId();
  const [dismissedAt, setDismissedAt] = useState<string | null>(null);
  const [selection, setSelection] = useState({ query: '', index: 0 });

  const typed = /(?:^|\s)@(\S*)$/.exec(text.slice(Math.max(0, caret - 200), caret))?.[1];
  const query = dismissedAt === text ? undefined : typed;
  const search = useCallback(() => find(query ?? ''), [find, query]);
  const { value, error } = useLoaded(query === undefined ? null : search, source.pauseMs);
  if (query === undefined) return { list: null, attributes: {}, takesKey: () => false };

  const matches = (value ?? []).slice(0, MOST_SHOWN);
  const selected = selection.query === query ? selection.index : 0;
  const insert = (match: string) =>
    replace(caret - query.length, caret, /\s/.test(match) ? `"${match}" ` : `${match} `);

  const takesKey = ({ key }: KeyboardEvent) => {
    const match = matches[selected];
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[key];
    if (key === 'Escape') setDismissedAt(text);
    else if (match === undefined) return key === 'Enter' && !value && !error;
    else if (key === 'Enter' || key === 'Tab') insert(match);
    else if (step !== undefined) setSelection({ query, index: (selected + step) % matches.length });
    else return false;
    return true;
  };

  const list = (
    <div id={id} className="timon-mentions" role="listbox" aria-label={source.label}>
      {matches.map((match, index) => (
        <div
          key={match}
          id={`${id}-${index}`}
          role="option"
          title={match}
          aria-selected={index === selected}
          onMouseDown={event => {
            event.preventDefault();
            insert(match);
          }}
        >
          {match}
        </div>
      ))}
      {!matches.length && (
        <div className="timon-muted">{error ?? (value ? source.noMatch : 'Searching…')}</div>
      )}
    </div>
  );
  return {
    list,
    attributes: { 'aria-controls': id, 'aria-activedescendant': `${id}-${selected}` },
    takesKey
  };
}
