import type { FormEvent, SyntheticEvent } from 'react';

import { Button } from '../common/buttons';
import { useKeptText } from './drafts';

interface ReplyProps {
  draftKey: string;
  label: string;
  action: string;
  /** It can be sent empty. */
  optional?: boolean;
  busy: boolean;
  onSubmit: (text: string) => void;
  onCancel?: () => void;
}

export function Reply({ draftKey, label, action, optional, busy, onSubmit, onCancel }: ReplyProps) {
  const [text, edit] = useKeptText(draftKey);
  const cancel = (event: SyntheticEvent) => {
    event.currentTarget.closest<HTMLElement>('.timon-card')?.focus();
    onCancel?.();
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    onSubmit(text.trim());
  };
  return (
    <form className="timon-reply" onSubmit={submit}>
      <input
        aria-label={label}
        placeholder={label}
        value={text}
        autoFocus={Boolean(onCancel)}
        onChange={event => edit(event.target.value)}
        onKeyDown={event => {
          if (event.key === 'Escape') cancel(event);
        }}
      />
      <Button type="submit" look="primary" disabled={busy || !(optional || text.trim())}>
        {action}
      </Button>
      {onCancel && <Button onClick={cancel}>Cancel</Button>}
    </form>
  );
}
