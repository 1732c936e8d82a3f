import { useCallback } from 'react';

import type { Routine } from '../../api/generated';
import { AutomationPage } from '../automations/AutomationPage';
import { AutomationRuns } from '../automations/AutomationRuns';
import { OnlyWhileRunning, StoppedByHub } from '../automations/fields';
import { RunStatus } from '../automations/RunHistory';
import { SystemRoutines } from '../backups/SystemRoutines';
import { useLive } from '../common/hooks';
import { lackOf, useLacking, useMe } from '../common/rights';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { RoutineForm } from './RoutineForm';

const NEXT = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit'
});

export function RoutinesPage(page: PageProps) {
  const { client } = useServices();
  const routines = useLive(
    useCallback(() => client.call('routine.list', {}), [client]),
    'routines',
    'agents'
  );
  const lacking = useLacking('kanban:write');
  const me = useMe();
  const form = (routine?: Routine) => (
    <RoutineForm
      routine={routine}
      lacking={lacking ?? lackOf(me, { owner: routine?.owner })}
      onTarget={page.onTarget}
    />
  );
  return (
    <AutomationPage<Routine>
      {...page}
      items={routines}
      kind={{
        noun: 'routine',
        icon: 'clock',
        lacking,
        notice: <StoppedByHub />,
        footer: <SystemRoutines />,
        intro: (
          <>
            <p>A routine gives an agent the same task on a schedule, such as a report each morning.</p>
            <OnlyWhileRunning />
          </>
        ),
        detail: ({ agent, next_run: next }) => `${next ? NEXT.format(new Date(next)) : 'Off'} · ${agent}`,
        aside: ({ last_status: status }) => status && status !== 'done' && <RunStatus status={status} />,
        setEnabled: ({ id }, on) => client.call(on ? 'routine.enable' : 'routine.disable', { name: id }),
        runNow: ({ id }) => client.call('routine.run', { name: id }),
        tabs: { Settings: form, History: ({ id }) => <AutomationRuns kind="routine" id={id} /> },
        newForm: form()
      }}
    />
  );
}
