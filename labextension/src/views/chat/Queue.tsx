import type { Mission } from '../../api/generated';
import { IconButton } from '../common/buttons';
import { attempt, useServices } from '../services';

export function Queue({ mission, onWithdraw }: { mission: Mission; onWithdraw: (turn: number) => unknown }) {
  const { host } = useServices();
  if (!mission.queued.length) return null;
  return (
    <ul className="timon-queue" aria-label="Queued messages">
      {mission.queued.map(({ turn, text }) => (
        <li key={turn} className="timon-row">
          <span className="timon-muted">Queued</span>
          <span className="timon-ellipsis timon-spacer" title={text}>
            {text}
          </span>
          <IconButton
            icon="close"
            needs="missions:run"
            owner={mission.owner}
            label="Withdraw this message"
            onClick={() => attempt(host, () => onWithdraw(turn))}
          />
        </li>
      ))}
    </ul>
  );
}
