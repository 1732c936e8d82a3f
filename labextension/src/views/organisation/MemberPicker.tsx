import { useState } from 'react';

const FILTER_FROM = 9;

interface MemberPickerProps {
  label: string;
  hint: string;
  options: { name: string; note?: string | null }[];
  chosen: string[];
  onToggle: (name: string, chosen: boolean) => void;
}

/** The projects of a pole, or the agents of a team. */
export function MemberPicker({ label, hint, options, chosen, onToggle }: MemberPickerProps) {
  const [filter, setFilter] = useState('');
  // Those that it had at first lead the list, and nothing moves under the pointer.
  const [first] = useState(new Set(chosen));
  const matching = options
    .filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => Number(first.has(b.name)) - Number(first.has(a.name)));
  return (
    <section className="timon-field" aria-label={label}>
      <strong>
        {label} ({chosen.length})
      </strong>
      <p className="timon-hint">{hint}</p>
      {options.length >= FILTER_FROM && (
        <input
          aria-label="Filter"
          placeholder="Filter"
          value={filter}
          onChange={event => setFilter(event.target.value)}
          onKeyDown={event => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      <div className="timon-member-options">
        {matching.map(({ name, note }) => (
          <label key={name} className="timon-check">
            <input
              type="checkbox"
              aria-label={name}
              checked={chosen.includes(name)}
              onChange={event => onToggle(name, event.target.checked)}
            />
            <span className="timon-ellipsis">{name}</span>
            <span className="timon-hint">{note}</span>
          </label>
        ))}
      </div>
      {!matching.length && (
        <p className="timon-muted">{filter ? 'Nothing matches.' : 'There is none yet.'}</p>
      )}
    </section>
  );
}

/** The ticks that the user has changed, laid over the saved members, which may change meanwhile. */
export function useMembers(saved: string[], existing: string[]) {
  const [ticks, setTicks] = useState(new Map<string, boolean>());
  const chosen = existing.filter(name => ticks.get(name) ?? saved.includes(name));
  return {
    chosen,
    changed: existing.some(name => ticks.has(name) && ticks.get(name) !== saved.includes(name)),
    onToggle: (name: string, ticked: boolean) => setTicks(last => new Map(last).set(name, ticked)),
    settle: () => setTicks(new Map())
  };
}
