import { type ReactNode, useEffect, useState } from 'react';

import { Button } from './buttons';
import { Fields } from './Fields';
import { useTask } from './hooks';
import { Problem } from './states';
import { useUnsavedChanges } from './unsaved';
import type { PageProps, PageTarget } from '../page';

interface SavingFormProps extends Pick<PageProps, 'onTarget'> {
  title: string;
  action: string;
  changed: boolean;
  /** It can be sent. By default, once it has changed. */
  ready?: boolean;
  /** The right that the account lacks for it. */
  lacking: string | undefined;
  /** Returns where to go next. */
  save: () => Promise<PageTarget>;
  back: PageTarget;
  children: ReactNode;
}

/** A form that is left once it is saved. */
export function SavingForm(props: SavingFormProps) {
  const { title, action, changed, ready = changed, lacking, save, back, onTarget, children } = props;
  const task = useTask();

  const [next, setNext] = useState<PageTarget>();
  // The page is left only once the form has stopped counting as unsaved.
  useUnsavedChanges(changed && !next);
  useEffect(() => next && onTarget(next), [next, onTarget]);
  return (
    <div className="timon-body">
      <form
        className="timon-page timon-saving-form"
        aria-label={title}
        onSubmit={event => {
          event.preventDefault();
          task.run(() => save().then(setNext));
        }}
      >
        <h3>{title}</h3>
        <Fields held={task.busy}>{children}</Fields>
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={!ready || task.busy || !!lacking}>
            {action}
          </Button>
          <Button onClick={() => onTarget(back)}>Cancel</Button>
          <span className="timon-hint">{lacking}</span>
        </div>
      </form>
    </div>
  );
}
