import { type FormEvent, type ReactNode, useEffect, useState } from 'react';

import { Button } from './buttons';
import { Fields } from './Fields';
import { useTask } from './hooks';
import { Problem } from './states';
import { useUnsavedChanges } from './unsaved';
import type { PageProps, PageTarget } from '../page';

interface RecordFormProps extends Pick<PageProps, 'onTarget'> {
  title: string;
  isNew: boolean;
  /** A save leaves the form, as it does a new one. */
  closes?: boolean;
  changed: boolean;
  lacking: string | undefined;
  /** Each answers with where to go next, if anywhere. */
  save: () => Promise<PageTarget | undefined>;
  actions: { label: string; run: () => Promise<PageTarget | undefined> }[];
  children: ReactNode;
}

/** The frame of a form that makes or changes one record, such as a project, a task or a routine. */
export function RecordForm({
  title,
  isNew,
  closes = isNew,
  changed,
  lacking,
  save,
  actions,
  onTarget,
  children
}: RecordFormProps) {
  const task = useTask();
  const [next, setNext] = useState<PageTarget>();
  useUnsavedChanges(changed && !next);
  // Only once the form has stopped counting as unsaved, or leaving it would ask.
  useEffect(() => {
    if (next) onTarget(next);
  }, [next, onTarget]);
  const run = (action: typeof save) => task.busy || task.run(() => action().then(setNext));
  const submit = (event: FormEvent) => {
    event.preventDefault();
    run(save);
  };
  return (
    <form className="timon-view timon-record" aria-label={title} onSubmit={submit}>
      <div className="timon-body">
        <Fields held={closes && task.busy} disabled={Boolean(lacking)}>
          <h3>{title}</h3>
          {children}
        </Fields>
      </div>
      <div className="timon-form-foot">
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={!changed || Boolean(lacking)}>
            {isNew ? 'Create' : 'Save'}
          </Button>
          {actions.map(action => (
            <Button
              key={action.label}
              disabled={Boolean(lacking)}
              aria-disabled={task.busy}
              onClick={() => run(action.run)}
            >
              {action.label}
            </Button>
          ))}
          <span className="timon-hint">{lacking}</span>
        </div>
      </div>
    </form>
  );
}
