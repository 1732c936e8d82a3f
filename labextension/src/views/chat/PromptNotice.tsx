import { type RefObject, useEffect, useRef, useState } from 'react';

import type { Mission } from '../../api/generated';
import { IconButton, LinkButton } from '../common/buttons';
import { usePromptStatus } from '../injections/usePrompt';
import { someNames } from '../injections/wording';
import { useStore } from '../services';
import type { ChatSession } from './session';

interface PromptNoticeProps {
  session: ChatSession;
  mission: Mission;
  /** The whole chat: coming back to it looks for changes again. */
  within: RefObject<HTMLElement>;
  onCompare?: () => void;
}

/** Says that the conversation keeps a prompt that has changed since, and offers to go on with the new one. */
export function PromptNotice({ session, mission, within, onCompare }: PromptNoticeProps) {
  const { renewing } = useStore(session);
  const { value: status, reload } = usePromptStatus(mission.id, within);
  const [dismissed, setDismissed] = useState('');
  const seenTurn = useRef(mission.turn);
  useEffect(() => {
    if (seenTurn.current !== mission.turn) reload();
    seenTurn.current = mission.turn;
  }, [mission.turn, reload]);

  if (renewing) {
    return (
      <div className="timon-prompt-notice" role="status">
        <span>
          Your next message starts a new mission, with the present prompt and this conversation’s history.{' '}
          <LinkButton onClick={() => session.renew(false)}>Stay in this one</LinkButton>
        </span>
      </div>
    );
  }
  const changes = status?.changed.join('\n') ?? '';
  if (!status?.outdated || changes === dismissed) return null;
  const { renewed_as: renewal } = status;
  return (
    <div className="timon-prompt-notice" role="status" data-warning="true">
      <div>
        The prompt has changed ({someNames(status.changed)}). This conversation keeps the one it started with.
        <div className="timon-actions">
          <LinkButton needs="missions:run" owner={mission.owner} onClick={() => session.renew(true)}>
            Go on in a new mission
          </LinkButton>
          {onCompare && <LinkButton onClick={onCompare}>See what changed</LinkButton>}
          {renewal && <LinkButton onClick={() => session.open(renewal)}>Open where it went on</LinkButton>}
        </div>
      </div>
      <IconButton icon="close" label="Dismiss" onClick={() => setDismissed(changes)} />
    </div>
  );
}
