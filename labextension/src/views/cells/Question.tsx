import { useEffect, useRef } from 'react';

import { saveDraft, useKeptText } from '../chat/drafts';
import { Button } from '../common/buttons';
import { Problem } from '../common/states';
import { useCatalogue, useStore } from '../services';
import { agentsFor, CHAT } from '../stages/names';
import type { NotebookHelp } from './help';

export interface CellProps {
  help: NotebookHelp;
  cellId: string;
}

export function AgentChoice({ help }: { help: NotebookHelp }) {
  const { agents } = useCatalogue();
  useStore(help);
  if (!agents.length) return null;
  return (
    <select aria-label="Agent" value={help.agent} onChange={event => help.choose(event.target.value)}>
      {agentsFor(agents, CHAT).map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

/** With `agent`, it is a follow-up. */
export function Question({ help, cellId, agent }: CellProps & { agent?: string }) {
  const form = useStore(help).forms[cellId];
  const draftKey = `cell:${help.notebook.path()}:${cellId}`;
  const [text, edit] = useKeptText(draftKey);
  const box = useRef<HTMLTextAreaElement>(null);
  const opened = form?.opened;
  const inherited = useRef(agent ? opened : 0);
  useEffect(() => {
    // A follow-up box takes over the keyboard from what it replaces, unless the user has gone elsewhere.
    const dropped = opened !== undefined && document.activeElement === document.body;
    if (dropped || (opened && opened !== inherited.current)) box.current?.focus();
    inherited.current = opened;
  }, [opened]);

  const send = async () => {
    if (!text.trim() || form?.busy) return;
    // The follow-up box takes this one's place before the call returns, and must not start with its text.
    saveDraft(draftKey, { text: '', attachments: [] });
    edit((await help.ask(cellId, text, agent)) ? '' : text);
  };
  const label = agent ? 'Ask a follow-up' : 'Ask about this cell, or say what to change';
  return (
    <div className="timon-cell-question">
      <textarea
        ref={box}
        rows={1}
        aria-label={label}
        placeholder={label}
        value={text}
        readOnly={form?.busy}
        onChange={event => edit(event.target.value)}
        onKeyDown={event => {
          if (event.key === 'Escape') {
            event.currentTarget.parentElement?.closest<HTMLElement>('[tabindex]')?.focus();
            help.closeForm(cellId);
          }
          if (event.key !== 'Enter' || event.shiftKey) return;
          event.preventDefault();
          void send();
        }}
      />
      {!agent && <AgentChoice help={help} />}
      <Button
        needs="missions:run"
        look={agent ? 'plain' : 'primary'}
        disabled={!text.trim() || form?.busy}
        onClick={() => void send()}
      >
        Ask
      </Button>
      <Problem message={form?.error} />
    </div>
  );
}
