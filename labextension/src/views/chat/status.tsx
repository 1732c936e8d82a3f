import type { Mission } from '../../api/generated';
import { Icon } from '../common/buttons';
import { Spinner } from '../common/states';

export const REASONS: Record<NonNullable<Mission['reason']>, string> = {
  stopped: 'Stopped',
  crashed: 'The agent crashed',
  restart: 'Interrupted by a server restart',
  stalled: 'The agent went silent',
  not_signed_in: 'Not signed in',
  usage_limit: 'Usage limit reached',
  budget: 'Budget used up',
  turn_limit: 'Turn limit reached',
  model_error: 'The model returned an error'
};

export const STATES: Record<Mission['state'], string> = {
  queued: 'Queued',
  working: 'Working',
  waiting: 'Waiting for an answer',
  turn_done: 'Done',
  interrupted: 'Interrupted',
  closed: 'Closed'
};

export function describeState({ state, reason }: Mission): string {
  if (state === 'queued') return 'Queued for a place';
  return state === 'interrupted' && reason ? REASONS[reason] : STATES[state];
}

const BRIEF_REASONS: Partial<typeof REASONS> = {
  crashed: 'Crashed',
  restart: 'Restarted',
  stalled: 'Stalled',
  not_signed_in: 'Signed out',
  usage_limit: 'Usage limit',
  budget: 'Out of budget',
  turn_limit: 'Turn limit',
  model_error: 'Model error'
};

/** For a narrow column. */
export function briefState({ state, reason }: Mission): string {
  if (state === 'interrupted' && reason) return BRIEF_REASONS[reason] ?? REASONS[reason];
  return state === 'waiting' ? 'Waiting' : STATES[state];
}

export function StateMark({ mission }: { mission: Mission }) {
  const { state, reason } = mission;
  const status = state === 'interrupted' && reason === 'stopped' ? reason : state;
  const icons = {
    queued: 'clock',
    waiting: 'circle',
    turn_done: 'check',
    stopped: 'stop',
    interrupted: 'warning',
    closed: 'circleEmpty'
  } as const;
  const label = describeState(mission);
  return (
    <span className="timon-status" data-status={status} role="img" aria-label={label} title={label}>
      {status === 'working' ? <Spinner /> : <Icon name={icons[status]} />}
    </span>
  );
}
