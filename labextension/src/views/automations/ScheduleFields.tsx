import { useCallback, useId } from 'react';

import { Field, SelectField, TextField } from '../common/Field';
import { useKept, useLoaded } from '../common/hooks';
import { useServices } from '../services';

const TYPING_MS = 200;
const USUAL = [
  { value: '*/15 * * * *', label: 'Every 15 minutes' },
  { value: '0 * * * *', label: 'Every hour' },
  { value: '0 9 * * *', label: 'Every morning' },
  { value: '0 9 * * mon-fri', label: 'On weekdays' },
  { value: '0 3 * * *', label: 'Every night' },
  { value: '0 9 * * mon', label: 'Every Monday' },
  { value: '0 9 1 * *', label: 'At month start' },
  { value: '0 18 L * *', label: 'At month end' }
];
// The zone's own offset is in the text, so its face is read as UTC. A browser may not know the zone.
const FACE = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'short', timeZone: 'UTC' });

export interface When {
  cron: string;
  timezone: string;
}

export function usualSchedule(): When {
  return { cron: '0 9 * * mon-fri', timezone: new Intl.DateTimeFormat().resolvedOptions().timeZone };
}

export function ScheduleFields({ cron, timezone, change }: When & { change: (part: Partial<When>) => void }) {
  const { client } = useServices();
  const zones = useId();
  const explain = useCallback(
    () => client.call('routine.explain', { cron, timezone }),
    [client, cron, timezone]
  );
  const { value, error, pending } = useLoaded(explain, TYPING_MS);
  const schedule = useKept(value);
  const aboutZone = error?.includes('time zone');
  return (
    <>
      <div className="timon-side-by-side-fields">
        <SelectField
          label="How often"
          value={USUAL.some(each => each.value === cron) ? cron : ''}
          options={[...USUAL, { value: '', label: 'As the cron says', disabled: true }]}
          onChange={chosen => change({ cron: chosen })}
        />
        <TextField
          label="Cron"
          code
          hint="Minute, hour, day, month, weekday."
          error={aboutZone ? undefined : error}
          value={cron}
          onChange={typed => change({ cron: typed })}
        />
        <Field label="Time zone" error={aboutZone ? error : undefined}>
          {control => (
            <input
              {...control}
              list={zones}
              spellCheck={false}
              value={timezone}
              onChange={event => change({ timezone: event.target.value })}
            />
          )}
        </Field>
        <datalist id={zones}>
          {Intl.supportedValuesOf('timeZone').map(zone => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
      </div>
      {schedule && !error && (
        <section className="timon-next-runs" aria-label="Next runs" aria-live="polite" aria-busy={pending}>
          <strong>{schedule.words}</strong>
          <ol className="timon-hint">
            {schedule.next_runs.map(time => (
              <li key={time}>{FACE.format(new Date(`${time.slice(0, 19)}Z`))}</li>
            ))}
          </ol>
        </section>
      )}
    </>
  );
}
