import type { ReactNode } from 'react';

import { Icon, IconButton, LinkButton } from './buttons';
import { useLacking } from './rights';

interface SplitProps {
  list: ReactNode;
  /** Whether something in the list is chosen. A narrow page shows only the detail then. */
  chosen: boolean;
  backLabel: string;
  onBack: () => void;
  children: ReactNode;
}

/** A list beside the detail of its chosen entry. */
export function Split({ list, chosen, backLabel, onBack, children }: SplitProps) {
  return (
    <div className="timon-split-frame">
      <div className="timon-split" data-chosen={chosen}>
        <div className="timon-split-list">{list}</div>
        <div className="timon-split-detail">
          <div className="timon-split-back">
            <LinkButton onClick={onBack}>
              <Icon name="back" /> {backLabel}
            </LinkButton>
          </div>
          {children}
        </div>
      </div>
    </div>
  );
}

interface EntryProps {
  face?: ReactNode;
  title: string;
  detail?: ReactNode;
  /** At the end of the title's line. */
  aside?: ReactNode;
  chosen: boolean;
  onChoose: () => void;
}

export function SplitEntry({ face, title, detail, aside, chosen, onChoose }: EntryProps) {
  return (
    <button type="button" className="timon-split-entry" aria-current={chosen} onClick={onChoose}>
      {face}
      <strong>{title}</strong>
      <span>{aside}</span>
      {detail && <small>{detail}</small>}
    </button>
  );
}

interface GroupProps {
  title: string;
  /** The label of the button that adds an entry, and the right that this takes. */
  add: string;
  needs: string;
  onAdd: () => void;
  children: ReactNode;
}

export function SplitGroup(props: GroupProps) {
  const lacking = useLacking(props.needs);
  return (
    <section className="timon-split-group" aria-label={props.title}>
      <div className="timon-section-head">
        <h3 className="timon-section-title">{props.title}</h3>
        <IconButton
          icon="add"
          label={props.add}
          title={lacking ?? props.add}
          disabled={Boolean(lacking)}
          onClick={props.onAdd}
        />
      </div>
      {props.children}
    </section>
  );
}
