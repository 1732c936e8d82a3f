import type { FormEvent, ReactNode } from 'react';

import { Button } from '../common/buttons';
import { Fields } from '../common/Fields';
import { useTask } from '../common/hooks';
import { formKeys } from '../common/keys';
import { Problem } from '../common/states';

interface FormProps {
  label: string;
  action: string;
  ready: boolean;
  /** If it fails, the form stays as it is, with the reason. */
  submit: () => Promise<unknown>;
  onClose: () => void;
  /** Leaving without submitting, where that is more than closing. */
  onLeave?: () => void;
  /** Its text outlasts it, so typing can go on while it is sent. */
  keepsText?: boolean;
  children: ReactNode;
}

export function Form(props: FormProps) {
  const { label, action, ready, submit, onClose, onLeave = onClose, keepsText, children } = props;
  const { busy, error, run } = useTask();
  const submitted = (event: FormEvent) => {
    event.preventDefault();
    if (ready && !busy) run(() => submit().then(onClose));
  };
  return (
    <form className="timon-task-form" aria-label={label} onSubmit={submitted} onKeyDown={formKeys(onLeave)}>
      <Fields held={busy && !keepsText}>{children}</Fields>
      <Problem message={error} />
      <div className="timon-actions">
        <Button type="submit" look="primary" title={`${action} (Ctrl+Enter)`} disabled={!ready || busy}>
          {action}
        </Button>
        <Button onClick={onLeave}>Back</Button>
      </div>
    </form>
  );
}
