import type { InboxMessage } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { age, moment } from '../common/format';

type Sent = Pick<InboxMessage, 'sender' | 'sender_kind' | 'sent_at'>;

/** Who sent a message or a notification, and when. */
export function Byline({ of: { sender, sender_kind: kind, sent_at }, now }: { of: Sent; now: number }) {
  return (
    <>
      <span className="timon-ellipsis timon-inbox-sender">
        {kind === 'agent' ? <AgentName name={sender} /> : kind === 'system' ? 'Timon' : sender}
      </span>
      <span className="timon-hint" title={moment(sent_at)}>
        {age(sent_at, now)}
      </span>
    </>
  );
}
