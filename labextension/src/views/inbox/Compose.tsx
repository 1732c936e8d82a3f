import { type FormEvent, type KeyboardEvent, type ReactNode, useState } from 'react';

import { Button } from '../common/buttons';
import { CheckField, TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { useUnsavedChanges } from '../common/unsaved';
import { useServices } from '../services';

interface MessageFormProps {
  label: string;
  hint?: string;
  lacking?: string;
  autoFocus?: boolean;
  send: (text: string) => Promise<unknown>;
  children?: ReactNode;
}

/** What was typed stays if it is refused. */
export function MessageForm({ send, lacking, children, ...field }: MessageFormProps) {
  const [text, setText] = useState('');
  const task = useTask();
  const ready = text.trim() !== '' && !task.busy && !lacking;
  useUnsavedChanges(text.trim() !== '');
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (ready) task.run(() => send(text).then(() => setText(typed => (typed === text ? '' : typed))));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) submit(event);
  };
  return (
    <form className="timon-form" onSubmit={submit} onKeyDown={onKeyDown}>
      <TextField
        {...field}
        {...(lacking && { disabled: true, hint: lacking })}
        rows={2}
        value={text}
        onChange={setText}
        error={task.error ?? undefined}
      />
      <div className="timon-actions">
        <Button look="primary" title={lacking ?? 'Ctrl+Enter'} disabled={!ready} onClick={submit}>
          Send
        </Button>
        {children}
      </div>
    </form>
  );
}

export function Compose({ to, lacking }: { to: string; lacking?: string }) {
  const { client } = useServices();
  const [asks, setAsks] = useState(false);
  return (
    <MessageForm
      label="Leave a message"
      hint={`It starts no turn. ${to} reads it when it looks in its inbox, which you can ask for in a chat.`}
      lacking={lacking}
      send={text => client.call('message.send', { to, text, kind: asks ? 'request' : 'note' })}
    >
      <CheckField label="Ask for a reply" value={asks} onChange={setAsks} />
    </MessageForm>
  );
}
