import { type ReactNode, useState } from 'react';

import { Icon } from './buttons';

interface FoldProps {
  className?: string;
  summary: ReactNode;
  initiallyOpen?: boolean;
  children: ReactNode;
}

/** One line that expands. What is folded away is not rendered, so it costs nothing while it streams. */
export function Fold({ className = '', summary, initiallyOpen = false, children }: FoldProps) {
  const [open, setOpen] = useState(initiallyOpen);
  return (
    <div className={`timon-fold ${className}`}>
      <button
        type="button"
        className="timon-fold-summary"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {summary}
        <Icon name={open ? 'caretDown' : 'caretRight'} />
      </button>
      {open && <div className="timon-fold-body">{children}</div>}
    </div>
  );
}
