import { useCallback, useState } from 'react';

import type { TrashedAgent } from '../../api/generated';
import { restoreAgent } from '../agents/actions';
import { Face } from '../common/Avatar';
import { Button } from '../common/buttons';
import { Field } from '../common/Field';
import { moment } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { named } from '../common/named';
import { useLacking } from '../common/rights';
import { Failure, Loading } from '../common/states';
import { attempt, useCatalogue, useServices } from '../services';
import { emptyTrash, keepTrashFor, purgeAgent } from './actions';

/** `mostDays` is the operator's limit. */
export function TrashSection({ mostDays }: { mostDays: number | null }) {
  const services = useServices();
  const { client, host } = services;
  const {
    value: entries,
    error,
    reload
  } = useLive(
    useCallback(() => client.call('agent.trash.list', {}), [client]),
    'trash',
    'agents'
  );
  const lacking = useLacking('agents:manage');
  // Reading it takes the right to change it, and the list does not.
  const readSettings = useCallback(() => client.call('agent.trash.configure', {}), [client]);
  const { value: settings } = useLive(lacking ? null : readSettings, 'trash');
  if (error) return <Failure title="The trash cannot be listed" message={error} retry={reload} />;
  if (!entries) return <Loading />;
  return (
    <section className="timon-form timon-trash" aria-label="Agent trash">
      <div className="timon-row">
        <h3>Agent trash</h3>
        <span className="timon-spacer" />
        <Button
          title={lacking}
          disabled={!entries.length || Boolean(lacking)}
          onClick={() => attempt(host, () => emptyTrash(services))}
        >
          Empty the trash…
        </Button>
      </div>
      <p className="timon-muted">
        {entries.length ? '' : 'The trash is empty. '}A deleted agent waits here with its settings, docs,
        memory and checked skills. {lacking}
      </p>
      {entries.length > 0 && (
        <ul className="timon-form">
          {entries.map(entry => (
            <Entry key={entry.id} entry={entry} disabled={Boolean(lacking)} />
          ))}
        </ul>
      )}
      {settings && <KeptFor key={settings.days} days={settings.days} mostDays={mostDays} />}
    </section>
  );
}

function Entry({ entry, disabled }: { entry: TrashedAgent; disabled: boolean }) {
  const services = useServices();
  const { roles } = useCatalogue();
  const run = (action: typeof purgeAgent) => () => attempt(services.host, () => action(services, entry));
  return (
    <li className="timon-tile timon-trashed" aria-label={entry.name}>
      <Face name={entry.name} colour={named(roles, entry.role)?.colour} />
      <div>
        <strong>{entry.name}</strong>
        <p>{[entry.role, entry.project, entry.description].filter(Boolean).join(' · ')}</p>
        <p className="timon-hint">
          Deleted {moment(entry.deleted_at)}
          {entry.deleted_by && ` by ${entry.deleted_by}`}. Kept until {moment(entry.expires_at)}.
          {entry.name_taken && ' Another agent has its name now.'}
        </p>
      </div>
      <div className="timon-actions">
        <Button look="primary" disabled={disabled} onClick={run(restoreAgent)}>
          Restore
        </Button>
        <Button disabled={disabled} onClick={run(purgeAgent)}>
          Delete for good…
        </Button>
      </div>
    </li>
  );
}

function KeptFor({ days, mostDays }: { days: number; mostDays: number | null }) {
  const services = useServices();
  const [typed, setTyped] = useState(String(days));
  const task = useTask();
  return (
    <form
      onSubmit={event => {
        event.preventDefault();
        task.run(() => keepTrashFor(services, typed));
      }}
    >
      <Field
        label="Days to keep a deleted agent"
        hint={mostDays && `The operator allows ${mostDays} at most.`}
        error={task.error ?? undefined}
      >
        {control => (
          <div className="timon-inline-form">
            <input
              {...control}
              inputMode="numeric"
              value={typed}
              onChange={event => setTyped(event.target.value)}
            />
            <Button type="submit" disabled={typed === String(days)}>
              Save
            </Button>
          </div>
        )}
      </Field>
    </form>
  );
}
