import { type MouseEvent, useMemo } from 'react';

import type { Proposal } from '../../api/generated';
import { Diff } from '../chat/Diff';
import { Button, Icon } from '../common/buttons';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import type { NotebookHelp } from './help';
import { type Rebased, rebased } from './rebase';

const WARNINGS: Record<Rebased['edits'], string | null> = {
  none: null,
  kept: 'You have edited this cell since. Your edits are kept.',
  replaced: 'You have edited this cell since. Accepting replaces your edits, as shown.',
  'cell gone': 'This cell is no longer in the notebook.'
};

function describe({ cell, type, after, old_source, new_source }: Proposal, ids: string[]): string {
  const number = (id: string) => ids.indexOf(id) + 1;
  if (old_source === null) {
    const below = after && number(after) ? ` below cell ${number(after)}` : '';
    return `New ${type} cell${after === null ? ' at the end' : after === '' ? ' at the top' : below}`;
  }
  const name = number(cell) ? `cell ${number(cell)}` : 'a cell';
  return `${new_source === null ? 'Delete' : 'Change'} ${name}`;
}

export function ProposalView({ help, proposal }: { help: NotebookHelp; proposal: Proposal }) {
  const { busy, error, run } = useTask();
  const title = describe(proposal, help.notebook.cellIds());
  const present = help.notebook.source(proposal.cell);
  const { edits, change } = useMemo(() => {
    const { old_source, new_source, edits } = rebased(proposal, present);
    const path = proposal.from_text ? `${title}, to the code in the answer` : title;
    const whole = (source: string | null) => source && `${source}\n`;
    return { edits, change: { path, old_text: whole(old_source), new_text: whole(new_source) ?? '' } };
  }, [proposal, present, title]);

  if (proposal.status !== 'open') {
    const accepted = proposal.status === 'accepted';
    return (
      <div className="timon-cell-settled timon-row timon-hint" role="status">
        <Icon name={accepted ? 'check' : 'close'} /> {accepted ? 'Accepted' : 'Rejected'}: {title}
      </div>
    );
  }
  const answer = (answer: Parameters<NotebookHelp['answer']>[1]) => (event: MouseEvent) => {
    // The next change can appear under the pointer between the two clicks of a double click.
    if (event.detail > 1) return;
    // The buttons are about to go, and the keyboard would be left nowhere.
    event.currentTarget.closest('.timon')?.querySelector('textarea')?.focus({ preventScroll: true });
    run(() => help.answer(proposal, answer));
  };
  const runnable = proposal.type === 'code' && proposal.new_source !== null;
  return (
    <div className="timon-cell-proposal" role="group" aria-label="Proposed change">
      <Diff change={change} />
      {WARNINGS[edits] && (
        <div className="timon-notice" data-edits={edits}>
          {WARNINGS[edits]}
        </div>
      )}
      <div className="timon-actions">
        <Button look="primary" disabled={busy || edits === 'cell gone'} onClick={answer('accept')}>
          Accept
        </Button>
        {runnable && (
          <Button disabled={busy || edits === 'cell gone'} onClick={answer('accept and run')}>
            Accept and run
          </Button>
        )}
        <Button disabled={busy} onClick={answer('reject')}>
          Reject
        </Button>
      </div>
      <Problem message={error} />
    </div>
  );
}
