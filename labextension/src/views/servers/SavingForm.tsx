import { type ReactNode, useEffect, useState } from 'react';

import { Button } from '../common/buttons';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import type { PageProps, PageTarget } from '../page';
import { PRIVILEGED } from './wording';

interface SavingFormProps extends Pick<PageProps, 'onTarget'> {
  title: string;
  action: string;
  changed: boolean;
  /** Returns where to go next. */
  save: () => Promise<PageTarget>;
  back: PageTarget;
  children: ReactNode;
}

export function SavingForm({ title, action, changed, save, back, onTarget, children }: SavingFormProps) {
  const task = useTask();
  const lacking = useLacking(PRIVILEGED);
  const [next, setNext] = useState<PageTarget>();
  // The page is left only once the form has stopped counting as unsaved.
  useUnsavedChanges(changed && !next);
  useEffect(() => next && onTarget(next), [next, onTarget]);
  return (
    <div className="timon-body">
      <form
        className="timon-page timon-server-form"
        aria-label={title}
        onSubmit={event => {
          event.preventDefault();
          task.run(() => save().then(setNext));
        }}
      >
        <h3>{title}</h3>
        {children}
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={!changed || task.busy || !!lacking}>
            {action}
          </Button>
          <Button onClick={() => onTarget(back)}>Cancel</Button>
          <span className="timon-hint">{lacking}</span>
        </div>
      </form>
    </div>
  );
}
