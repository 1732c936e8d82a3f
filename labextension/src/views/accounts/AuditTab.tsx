import { useCallback, useState } from 'react';

import type { AuditEntry } from '../../api/generated';
import { Button, IconButton } from '../common/buttons';
import { useKept, useLoaded } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import { useServices } from '../services';

const PAGE = 100;
const TYPING_MS = 200;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'medium' });

interface Filters {
  account: string;
  search: string;
  outcome: AuditEntry['outcome'] | '';
  /** The last ID of each page that was passed. */
  passed: number[];
}

export function AuditTab({ account = '' }: { account?: string }) {
  const { client } = useServices();
  const [filters, setFilters] = useState<Filters>({ account, search: '', outcome: '', passed: [] });
  const filter = (change: Partial<Filters>) => setFilters({ ...filters, passed: [], ...change });
  const loaded = useLoaded(
    useCallback(() => {
      const { account, search, outcome, passed } = filters;
      const chosen = { account: account.trim() || undefined, search, outcome: outcome || undefined };
      return client.call('audit.list', { ...chosen, before: passed.at(-1), limit: PAGE + 1 });
    }, [client, filters]),
    TYPING_MS
  );
  const entries = useKept(loaded.value);
  const lastShown = entries && entries.length > PAGE ? entries[PAGE - 1] : undefined;
  const typed = (name: 'account' | 'search', label: string) => (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={filters[name]}
      onChange={event => filter({ [name]: event.target.value })}
    />
  );
  return (
    <>
      <div className="timon-row timon-audit-filters">
        {typed('search', 'Search the audit')}
        {typed('account', 'Account')}
        <select
          aria-label="Outcome"
          value={filters.outcome}
          onChange={event => filter({ outcome: event.target.value as Filters['outcome'] })}
        >
          <option value="">Any outcome</option>
          <option value="done">Done</option>
          <option value="refused">Refused</option>
          <option value="failed">Failed</option>
        </select>
        <span className="timon-spacer" />
        <Button
          disabled={!filters.passed.length}
          onClick={() => filter({ passed: filters.passed.slice(0, -1) })}
        >
          Newer
        </Button>
        <Button
          disabled={!lastShown || loaded.pending}
          onClick={() => lastShown && filter({ passed: [...filters.passed, lastShown.id] })}
        >
          Older
        </Button>
        <IconButton icon="refresh" label="Read again" onClick={loaded.reload} />
      </div>
      <div className="timon-body" tabIndex={0}>
        <Problem message={loaded.error} />
        {!entries && !loaded.error && <Loading />}
        {entries?.length === 0 && <p className="timon-hint">No change matches.</p>}
        {entries && entries.length > 0 && (
          <table className="timon-ledger" aria-label="Audit">
            <thead>
              <tr>
                {['When', 'Who', 'What', 'Outcome', 'From'].map(name => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {entries.slice(0, PAGE).map(entry => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </tbody>
          </table>
        )}
      </div>
    </>
  );
}

function Entry({ entry }: { entry: AuditEntry }) {
  const { actor, account, outcome, error, token_id: token } = entry;
  const given = Object.entries(JSON.parse(entry.arguments) as object).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`
  );
  return (
    <tr>
      <td data-brief>{TIME.format(new Date(entry.at))}</td>
      <td data-brief>
        {actor}
        {entry.actor_kind !== 'user' && (
          <div className="timon-hint">
            {entry.actor_kind}, for {account}
          </div>
        )}
      </td>
      <td>
        <code>{entry.operation}</code> <span className="timon-muted">{given.join(' · ')}</span>
        {outcome === 'refused' && <div className="timon-hint">{error}</div>}
      </td>
      <td data-brief data-outcome={outcome}>
        {outcome === 'failed' ? `failed: ${error}` : outcome}
      </td>
      <td data-brief title={token ? `With the token ${token}` : undefined}>
        {[entry.surface, entry.address, token && 'token'].filter(Boolean).join(' · ')}
      </td>
    </tr>
  );
}
