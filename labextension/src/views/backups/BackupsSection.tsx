import { useCallback, useState } from 'react';

import type { Backup, Retention } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { Field } from '../common/Field';
import { counted, moment } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { useLacking, useMe } from '../common/rights';
import { Loading, Problem, Spinner } from '../common/states';
import { useServices } from '../services';
import { deleteBackup, restoreBackup, sizeOf } from './actions';
import { useSystemRoutines } from './SystemRoutines';

const SHOWN_AT_FIRST = 5;
const REASONS = {
  nightly: 'nightly',
  manual: 'by hand',
  migration: 'before an upgrade',
  restore: 'before a restore'
};

export function BackupsSection({ retention }: { retention: Retention | undefined }) {
  const services = useServices();
  const { client } = services;
  const [me, lacking] = [useMe(), useLacking('daemon:manage')];
  const allowed = me && !lacking;
  const list = useCallback(() => client.call('backup.list', {}), [client]);
  const { value: backups, error } = useLive(allowed ? list : null, 'backups');
  const [all, setAll] = useState(false);
  const [doing, setDoing] = useState('');
  const [done, setDone] = useState('');
  const task = useTask();
  /** `action` returns what to say afterwards. */
  const run = (words: string, action: () => Promise<string>) => {
    if (task.busy) return;
    setDoing(words);
    setDone('');
    task.run(async () => setDone(await action()));
  };
  const create = () =>
    run('Backing up…', async () => `Backed up: ${sizeOf(await client.call('backup.create', {}))}.`);
  const restore = (backup: Backup | string) =>
    run('Restoring…', async () =>
      (await restoreBackup(services, backup)) ? 'Restored. What was here before is the latest backup.' : ''
    );
  const remove = (backup: Backup) => run('', () => deleteBackup(services, backup).then(() => ''));
  const notOwner = me && !me.superadmin ? 'Only a superadmin restores or deletes a backup.' : undefined;
  return (
    <section className="timon-form timon-backups" aria-label="Backups">
      <div className="timon-row">
        <h3>Backups</h3>
        <span className="timon-spacer" />
        <span className="timon-row timon-muted" role="status">
          {task.busy && doing && <Spinner />}
          {task.busy ? doing : done}
        </span>
        <Button look="primary" title={lacking} disabled={!allowed} onClick={create}>
          Back up now
        </Button>
      </div>
      <p className="timon-muted">
        A backup holds agents, skills, secrets, tasks and history, but no repository.{' '}
        {retention && keptFor(retention)} {lacking ?? notOwner}
      </p>
      <Nightly />
      <Problem message={task.error ?? error} />
      {allowed && !backups && !error && <Loading />}
      {backups?.length === 0 && <p className="timon-hint">No backup yet.</p>}
      {backups && backups.length > 0 && (
        <ul className="timon-form">
          {backups.slice(0, all ? undefined : SHOWN_AT_FIRST).map(backup => (
            <Entry key={backup.name} {...{ backup, notOwner, restore, remove }} />
          ))}
        </ul>
      )}
      {backups && backups.length > SHOWN_AT_FIRST && (
        <LinkButton onClick={() => setAll(!all)}>
          {all ? 'Show fewer' : `Show all ${backups.length}`}
        </LinkButton>
      )}
      {me?.superadmin && <FromFile restore={restore} />}
    </section>
  );
}

function keptFor({ nightly_backup, backup_days, manual_backup_days, history_days }: Retention): string {
  const days = (count: number | null) => (count ? `for ${counted(count, 'day')}` : 'until deleted');
  const automatic = nightly_backup ? `Nightly ones stay ${days(backup_days)}` : 'None is made at night';
  const history = history_days ? ` History is erased after ${counted(history_days, 'day')}.` : '';
  return `${automatic}; yours stay ${days(manual_backup_days)}.${history}`;
}

function Nightly() {
  const { client } = useServices();
  const routine = useSystemRoutines().find(each => each.id === 'nightly-backup');
  const failedAt = routine?.last_status === 'failed' && routine.last_run_at;
  const read = useCallback(() => client.call('routine.runs', { name: 'nightly-backup', limit: 1 }), [client]);
  const { value: runs } = useLive(failedAt ? read : null, 'routines');
  if (!routine?.next_run) return null;
  return (
    <>
      <p className="timon-hint">The next nightly backup is due {moment(routine.next_run)}.</p>
      <Problem message={failedAt ? `That of ${moment(failedAt)} failed. ${runs?.[0]?.detail ?? ''}` : null} />
    </>
  );
}

interface EntryProps {
  backup: Backup;
  notOwner: string | undefined;
  restore: (backup: Backup) => void;
  remove: (backup: Backup) => void;
}

function Entry({ backup, notOwner, restore, remove }: EntryProps) {
  const { agents, skills, missions, unreadable, problem } = backup;
  const counts = Object.entries({ agent: agents, skill: skills, mission: missions }).flatMap(
    ([noun, count]) => (count === null ? [] : [counted(count, noun)])
  );
  return (
    <li className="timon-tile timon-backup" aria-label={backup.name}>
      <div>
        <div className="timon-row">
          <strong>{moment(backup.created_at)}</strong>
          <span className="timon-badge">
            {backup.reason && !problem ? REASONS[backup.reason] : 'unusable'}
          </span>
        </div>
        <p className="timon-hint">{[...counts, sizeOf(backup), backup.name].join(' · ')}</p>
        <Problem message={problem} />
        {unreadable.length > 0 && (
          <Problem message={`It lacks files that could not be read: ${unreadable.join(', ')}`} />
        )}
      </div>
      <div className="timon-actions">
        <CopyButton label="Copy its path" text={() => backup.path} />
        <Button title={notOwner} disabled={Boolean(notOwner ?? problem)} onClick={() => restore(backup)}>
          Restore…
        </Button>
        <Button title={notOwner} disabled={Boolean(notOwner)} onClick={() => remove(backup)}>
          Delete…
        </Button>
      </div>
    </li>
  );
}

function FromFile({ restore }: { restore: (path: string) => void }) {
  const { host } = useServices();
  const [typed, setTyped] = useState('');
  const path = typed.trim();
  return (
    <form
      onSubmit={event => {
        event.preventDefault();
        const folder = host.currentFolder?.();
        restore(/^[/~]/.test(path) || !folder ? path : `${folder}/${path}`);
      }}
    >
      <Field label="Restore from a file" hint="Its whole path, or its name in the file browser's folder.">
        {control => (
          <div className="timon-inline-form">
            <input
              {...control}
              data-code
              spellCheck={false}
              value={typed}
              onChange={event => setTyped(event.target.value)}
            />
            <Button type="submit" disabled={!path}>
              Restore the file…
            </Button>
          </div>
        )}
      </Field>
    </form>
  );
}
