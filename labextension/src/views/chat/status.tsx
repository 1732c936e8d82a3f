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
  waiting: 'Waiting for your answer',
  turn_done: 'Done',
  interrupted: 'Interrupted',
  closed: 'Closed'
};

export function describeState({ state, reason }: Mission): string {
  if (state === 'queued') return 'Queued for a place';
  return state === 'interrupted' && reason ? REASONS[reason] : STATES[state];
}

/** For a narrow column. */
export function briefState(mission: Mission): string {
  const { state, reason } = mission;
  if (state === 'interrupted' && reason === 'budget') return 'Out of budget';
  if (state === 'interrupted' && reason === 'stalled') return 'Stalled';
  return state === 'waiting' ? 'Waiting' : state === 'queued' ? STATES[state] : describeState(mission);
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
