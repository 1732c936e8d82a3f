import { type ReactNode, useState } from 'react';

import { Icon } from './buttons';

interface FoldProps {
  className?: string;
  summary: ReactNode;
  initiallyOpen?: boolean;
  /** For a form, which keeps its state once it has been opened. */
  keep?: boolean;
  children: ReactNode;
}

/** One line that expands. What is folded away is not rendered, so it costs nothing while it streams. */
export function Fold({ className = '', summary, initiallyOpen = false, keep = false, children }: FoldProps) {
  const [open, setOpen] = useState(initiallyOpen);
  const [kept, setKept] = useState(false);
  if (keep && open && !kept) setKept(true);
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
      {(open || kept) && (
        <div className="timon-fold-body" hidden={!open}>
          {children}
        </div>
      )}
    </div>
  );
}
