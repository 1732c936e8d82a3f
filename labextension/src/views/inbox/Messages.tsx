import { useCallback, useState } from 'react';

import type { InboxMessage } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { useKept, useLive, useNow } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import { attempt, useServices } from '../services';
import { Byline } from './Byline';
import { MessageForm } from './Compose';

const SHOWN = 200;
const START = 1200;
const STATUS = { pending: 'unread', picked: 'read', replied: 'replied' };

interface MessagesProps {
  title: string;
  /** Without one it is the user's own inbox, which is left out while it is empty. */
  agent?: string;
  sender?: string;
  lacking?: string;
}

export function Messages({ title, agent, sender, lacking }: MessagesProps) {
  const { client, host } = useServices();
  const [unreadOnly, setUnreadOnly] = useState(false);
  const status = unreadOnly ? 'pending' : 'all';
  const now = useNow(60_000);
  const { value, error, reload } = useLive(
    useCallback(
      () => client.call('message.receive', { agent, sender, status, limit: SHOWN }),
      [client, agent, sender, status]
    ),
    'messages',
    'agents'
  );
  const messages = useKept(value);
  const ids = messages?.filter(each => each.status === 'pending').map(each => each.id) ?? [];
  if (!agent && !unreadOnly && !messages?.length) return null;
  return (
    <section className="timon-form" aria-label={title}>
      <div className="timon-section-head">
        <h3>{title}</h3>
        <span className="timon-actions">
          <LinkButton onClick={() => setUnreadOnly(!unreadOnly)}>
            {unreadOnly ? 'Show read ones too' : 'Show unread only'}
          </LinkButton>
          <Button
            disabled={!ids.length || !!lacking}
            title={lacking}
            onClick={() => attempt(host, () => client.call('message.pick', { ids }))}
          >
            Mark all read
          </Button>
        </span>
      </div>
      <Problem message={error}>
        <LinkButton onClick={reload}>Try again</LinkButton>
      </Problem>
      {!messages && !error && <Loading />}
      {messages?.length === 0 && (
        <p className="timon-inbox-empty">{unreadOnly ? 'Nothing is unread.' : 'No messages yet.'}</p>
      )}
      <ul className="timon-form">
        {messages?.map(each => (
          <Message key={each.id} message={each} now={now} lacking={lacking} />
        ))}
      </ul>
      {messages?.length === SHOWN && <p className="timon-hint">These are the latest {SHOWN}.</p>}
    </section>
  );
}

function Message({ message, now, lacking }: { message: InboxMessage; now: number; lacking?: string }) {
  const { client, host } = useServices();
  const { id, text, data, status, sender } = message;
  const [replying, setReplying] = useState(false);
  const [whole, setWhole] = useState(text.length <= START);
  const blocked = { disabled: !!lacking, title: lacking };
  return (
    <li className="timon-tile timon-inbox-item" data-mark={status === 'pending' ? 'info' : undefined}>
      <div className="timon-inbox-head">
        <Byline of={message} now={now} />
        {message.kind !== 'note' && <span className="timon-badge">{message.kind}</span>}
        <span className="timon-hint">{STATUS[status]}</span>
        <span className="timon-inbox-actions">
          {message.sender_kind === 'agent' && !replying && (
            <LinkButton {...blocked} onClick={() => setReplying(true)}>
              Reply
            </LinkButton>
          )}
          {status === 'pending' && (
            <LinkButton
              {...blocked}
              onClick={() => attempt(host, () => client.call('message.pick', { ids: [id] }))}
            >
              Mark read
            </LinkButton>
          )}
        </span>
      </div>
      {text && (
        <p className="timon-inbox-text">
          {whole ? text : `${text.slice(0, START)}… `}
          {!whole && <LinkButton onClick={() => setWhole(true)}>Show all</LinkButton>}
        </p>
      )}
      {data !== null && (
        <pre className="timon-inbox-data" tabIndex={0}>
          {JSON.stringify(data, null, 2)}
        </pre>
      )}
      {replying && (
        <MessageForm
          label={`Your reply to ${sender}`}
          autoFocus
          send={text => client.call('message.reply', { id, text }).then(() => setReplying(false))}
        >
          <Button onClick={() => setReplying(false)}>Cancel</Button>
        </MessageForm>
      )}
    </li>
  );
}
