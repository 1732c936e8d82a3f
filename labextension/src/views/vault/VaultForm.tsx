import type { ReactNode } from 'react';

import { Button } from '../common/buttons';
import { Fields } from '../common/Fields';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';

interface VaultFormProps {
  title: string;
  action: string;
  ready: boolean;
  /** Why it cannot be changed, other than for a missing right. */
  locked?: string;
  submit: () => Promise<unknown>;
  /** Absent for something new. */
  remove?: () => Promise<unknown>;
  status?: string;
  after?: ReactNode;
  children: ReactNode;
}

export function VaultForm({ title, action, ready, submit, remove, children, ...props }: VaultFormProps) {
  const task = useTask();
  const locked = useLacking('vault:manage') ?? props.locked;
  return (
    <div className="timon-body">
      <div className="timon-page timon-vault-page">
        <form
          className="timon-form"
          aria-label={title}
          onSubmit={event => {
            event.preventDefault();
            if (!task.busy) task.run(submit);
          }}
        >
          <h3>{title}</h3>
          <Fields held={task.busy} disabled={Boolean(locked)}>
            {children}
            <Problem message={task.error} />
            <div className="timon-actions">
              <Button type="submit" look="primary" disabled={!ready}>
                {action}
              </Button>
              {remove && <Button onClick={() => task.run(remove)}>Remove</Button>}
              <span className="timon-hint" role="status">
                {locked ?? props.status}
              </span>
            </div>
          </Fields>
        </form>
        {props.after}
      </div>
    </div>
  );
}
