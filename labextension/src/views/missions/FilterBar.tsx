import { useEffect, useRef, useState } from 'react';

import { STATES } from '../chat/status';
import { LinkButton } from '../common/buttons';
import { useStore } from '../services';
import { DATE, type Filters, type MissionsSession, NO_FILTERS } from './session';

const LONGEST_SEARCH = 1000;
const DATES = 'dates';
const PERIODS = { '1h': 'Last hour', '24h': 'Last 24 hours', '7d': 'Last 7 days', '30d': 'Last 30 days' };

type Options = [value: string, label: string][];

export function FilterBar({ session }: { session: MissionsSession }) {
  const { filters, wantsSearch } = useStore(session);
  const { facets } = useStore(session.query);
  const search = useRef<HTMLInputElement>(null);
  const [wantsDates, setWantsDates] = useState(false);
  useEffect(() => {
    if (!wantsSearch) return;
    search.current?.focus();
    search.current?.select();
    session.update({ wantsSearch: false });
  }, [session, wantsSearch]);

  const bound = (name: keyof Filters) => ({
    value: filters[name],
    onChange: (value: string) => session.filter({ [name]: value })
  });
  const occurring = (name: keyof NonNullable<typeof facets>): Options =>
    (facets?.[name] ?? []).map(value => [value, value]);
  const byDates = filters.until !== '' || (filters.since ? !(filters.since in PERIODS) : wantsDates);
  const choosePeriod = (period: string) => {
    setWantsDates(period === DATES);
    session.filter({ since: period === DATES ? '' : period, until: '' });
  };
  const clear = () => {
    setWantsDates(false);
    session.filter(NO_FILTERS);
    session.focus();
  };

  return (
    <div className="timon-filters" role="search">
      <input
        ref={search}
        aria-label="Search missions"
        placeholder="Search titles and messages"
        maxLength={LONGEST_SEARCH}
        value={filters.search}
        onChange={event => session.filter({ search: event.target.value })}
      />
      <Choice label="Agent" options={occurring('agent')} {...bound('agent')} />
      <Choice label="State" options={Object.entries(STATES)} {...bound('state')} />
      <Choice label="Project" options={occurring('project')} {...bound('project')} />
      <Choice label="Backend" options={occurring('backend')} {...bound('backend')} />
      <Choice label="Origin" options={occurring('origin')} {...bound('origin')} />
      <Choice
        label="Started"
        options={[...Object.entries(PERIODS), [DATES, 'Dates']]}
        value={byDates ? DATES : filters.since}
        onChange={choosePeriod}
      />
      {byDates && <Day label="From" {...bound('since')} />}
      {byDates && <Day label="To" {...bound('until')} />}
      {session.isFiltered && <LinkButton onClick={clear}>Clear filters</LinkButton>}
    </div>
  );
}

interface ControlProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

function Choice({ label, value, onChange, options }: ControlProps & { options: Options }) {
  const isListed = !value || options.some(([known]) => known === value);
  const shown: Options = [['', value ? 'Any' : label], ...options];
  if (!isListed) shown.push([value, value]);
  return (
    <select
      aria-label={label}
      data-set={value !== ''}
      value={value}
      onChange={event => onChange(event.target.value)}
    >
      {shown.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** Python can set a time or an age, which a date field cannot show. */
function Day({ label, value, onChange }: ControlProps) {
  const type = !value || DATE.test(value) ? 'date' : undefined;
  return (
    <label className="timon-row timon-muted">
      {label}
      <input type={type} max="9999-12-31" value={value} onChange={event => onChange(event.target.value)} />
    </label>
  );
}
