import { useState } from 'react';

import { moveFocusWithArrows } from './Popover';

const OFFERED = 12;

export interface Choice {
  label: string;
  note?: string | null;
  choose: () => void;
}

/** A list to search, for a popover. Enter takes the best match. */
export function Chooser({ label, choices, close }: { label: string; choices: Choice[]; close: () => void }) {
  const [typed, setTyped] = useState('');
  const query = typed.trim().toLowerCase();
  const isExact = (choice: Choice) => Number(choice.label.toLowerCase() === query);
  const found = choices
    .filter(choice => choice.label.toLowerCase().includes(query))
    .sort((a, b) => isExact(b) - isExact(a));
  const take = (choice: Choice | undefined) => {
    if (!choice) return;
    close();
    choice.choose();
  };
  return (
    <div className="timon-picker timon-chooser" onKeyDown={moveFocusWithArrows}>
      <input
        aria-label={label}
        placeholder={label}
        value={typed}
        onChange={event => setTyped(event.target.value)}
        onKeyDown={event => {
          if (event.key !== 'Enter') return;
          // Or the button that gets the focus back would be pressed.
          event.preventDefault();
          if (query) take(found[0]);
        }}
      />
      {found.slice(0, OFFERED).map((choice, index) => (
        <button key={index} type="button" className="timon-list-item" onClick={() => take(choice)}>
          <span className="timon-ellipsis timon-spacer">{choice.label}</span>
          <span className="timon-hint">{choice.note}</span>
        </button>
      ))}
      {!found.length && <p className="timon-hint">Nothing matches.</p>}
      {found.length > OFFERED && <p className="timon-hint">And {found.length - OFFERED} more: type on.</p>}
    </div>
  );
}
