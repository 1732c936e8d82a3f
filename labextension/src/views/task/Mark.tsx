import { Icon } from '../common/buttons';
import { Spinner } from '../common/states';
import type { StageState } from './stages';

const ICONS = {
  passed: 'check',
  failed: 'close',
  skipped: 'circleEmpty',
  waiting: 'clock',
  blocked: 'warning',
  ahead: 'circleEmpty'
} as const;

export function Mark({ state }: { state: StageState }) {
  return (
    <span className="timon-status timon-task-mark" data-state={state}>
      {state === 'running' ? <Spinner /> : <Icon name={ICONS[state]} />}
    </span>
  );
}
