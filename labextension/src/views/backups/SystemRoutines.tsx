import { useCallback } from 'react';

import type { Routine } from '../../api/generated';
import { RunStatus } from '../automations/RunHistory';
import { moment } from '../common/format';
import { useLive } from '../common/hooks';
import { useServices } from '../services';

/** Timon's own. None for an account that is no superadmin. */
export function useSystemRoutines(): Routine[] {
  const { client } = useServices();
  const { value } = useLive(
    useCallback(() => client.call('routine.list', { system: true }), [client]),
    'routines'
  );
  return value?.filter(each => each.system) ?? [];
}

export function SystemRoutines() {
  const routines = useSystemRoutines();
  if (!routines.length) return null;
  return (
    <details className="timon-system-routines timon-hint">
      <summary>Timon’s own</summary>
      <ul>
        {routines.map(({ id, name, prompt, next_run: next, last_status: status }) => (
          <li key={id} title={prompt}>
            <strong>{name}</strong> {status === 'failed' && <RunStatus status={status} />}
            <p>{next && moment(next)}</p>
          </li>
        ))}
      </ul>
    </details>
  );
}
