import { useCallback, useEffect } from 'react';

import { isRunning } from '../../api/catalogue';
import { type Conversation, isOpenCard } from '../../api/conversation';
import type { Mission } from '../../api/generated';
import { BudgetsLink } from '../budgets/BudgetsLink';
import { LinkButton } from '../common/buttons';
import { Failure, Loading, Problem } from '../common/states';
import { FolderContext } from '../markdown/Link';
import { useStore } from '../services';
import { joinApprovals } from './approvals';
import { PartView } from './PartView';
import { Scroller } from './Scroller';
import { StateMark } from './status';

interface TranscriptProps {
  conversation: Conversation;
  /** Shows only this turn. */
  turn?: number;
  /** When this changes, the view goes to the end. */
  jump?: number;
}

function InLine({ mission }: { mission: Mission }) {
  return (
    <div className="timon-in-line timon-hint" role="status">
      <StateMark mission={mission} />
      <span>
        Queued until another mission makes room.{' '}
        <BudgetsLink limit="concurrent_missions">Change the limit…</BudgetsLink>
      </span>
    </div>
  );
}

export function Transcript({ conversation, turn, jump }: TranscriptProps) {
  const { mission, parts: loaded, more, error } = useStore(conversation);
  const onFollow = useCallback((following: boolean) => void (conversation.atEnd = following), [conversation]);

  const parts = turn === undefined ? loaded : loaded.filter(part => part.turn === turn);
  const earliest = loaded[0];
  const hasEarlier = more && (turn === undefined || (earliest?.turn ?? 0) >= turn);
  const loadEarlier = () => {
    if (hasEarlier) void conversation.loadEarlier();
  };

  // A card must be on screen, however much came after it.
  const cardIsMissing = (mission?.open_requests ?? 0) > 0 && !loaded.some(isOpenCard);
  useEffect(() => {
    if (hasEarlier && cardIsMissing) void conversation.loadEarlier();
  }, [conversation, hasEarlier, cardIsMissing, earliest]);

  if (!mission) {
    if (!error) return <Loading />;
    return (
      <Failure title="The conversation cannot be read" message={error} retry={() => conversation.reset()} />
    );
  }
  const ended = turn !== undefined && parts.at(-1)?.kind === 'end';
  const busy = isRunning(mission) && mission.state !== 'waiting' && !ended;
  const behindOthers = turn !== undefined && parts.length === 0;
  return (
    <FolderContext.Provider value={mission.cwd}>
      <Scroller
        first={parts[0]?.seq ?? 0}
        jump={jump}
        endLabel={mission.state === 'waiting' ? 'Go to the open card' : 'Go to the end'}
        onNearTop={loadEarlier}
        onFollow={onFollow}
      >
        {hasEarlier && <LinkButton onClick={loadEarlier}>Show earlier messages</LinkButton>}
        {/* Open cards go last, where later output cannot push them out of sight. */}
        {joinApprovals([...parts.filter(part => !isOpenCard(part)), ...parts.filter(isOpenCard)]).map(
          line => (
            <PartView key={`${line.part.seq} ${line.part.at}`} {...line} missionId={mission.id} />
          )
        )}
        {busy &&
          (mission.state === 'queued' ? (
            <InLine mission={mission} />
          ) : (
            <Loading label={behindOthers ? 'Queued…' : 'Working…'} />
          ))}
        {mission.state === 'closed' && turn === undefined && (
          <div className="timon-notice">This conversation is closed. A message opens it again.</div>
        )}
        <Problem message={error}>
          <LinkButton onClick={() => conversation.reset()}>Try again</LinkButton>
        </Problem>
      </Scroller>
    </FolderContext.Provider>
  );
}
