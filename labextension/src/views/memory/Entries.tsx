import { useCallback, useDeferredValue, useState } from 'react';

import type { MemoryEntry } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { SelectField, TextField } from '../common/Field';
import { age } from '../common/format';
import { useKept, useLive, useNow } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import { attempt, useServices } from '../services';
import { RuleForm } from './RuleForm';
import type { SectionProps } from './Rules';

const SHOWN = 100;
const KINDS: { value: MemoryEntry['kind'] | ''; label: string }[] = [
  { value: '', label: 'Notes and pitfalls' },
  { value: 'pitfall', label: 'Pitfalls' },
  { value: 'note', label: 'Notes' }
];
const REACH = { session: 'for one mission', agent: '', global: 'shared' };

export function Entries({ agent, lacking }: SectionProps) {
  const { client, host } = useServices();
  const [typed, setTyped] = useState('');
  const [kind, setKind] = useState<MemoryEntry['kind'] | ''>('');
  const [name, query] = [agent?.name, useDeferredValue(typed)];
  const now = useNow(60_000);
  const { value, error } = useLive(
    useCallback(
      () => client.call('memory.search', { query, kind: kind || undefined, agent: name, limit: SHOWN }),
      [client, query, kind, name]
    ),
    'memory',
    'agents'
  );
  const entries = useKept(value);

  const clear = async (agent: string) => {
    const body = 'Its notes and pitfalls are removed for good. Its rules stay.';
    if (await host.confirm({ title: `Clear the memory of ${agent}?`, body, action: 'Clear' })) {
      await client.call('memory.clear', { agent });
    }
  };
  return (
    <section className="timon-form" aria-label="Notes and pitfalls">
      <div className="timon-section-head">
        <div>
          <h3>Notes and pitfalls</h3>
          <p className="timon-hint">
            Agents record these. Each is told its recent pitfalls, and can search the rest.
          </p>
        </div>
        {name && (
          <Button disabled={!!lacking} title={lacking} onClick={() => attempt(host, () => clear(name))}>
            Clear all…
          </Button>
        )}
      </div>
      <div className="timon-fields">
        <TextField label="Search" value={typed} onChange={setTyped} />
        <SelectField label="Show" options={KINDS} value={kind} onChange={setKind} />
      </div>
      <Problem message={error} />
      {!entries && !error && <Loading />}
      {entries?.length === 0 && (
        <p className="timon-memory-empty">
          {query || kind
            ? 'Nothing matches.'
            : 'Nothing is recorded yet. In a chat, ask an agent to remember something.'}
        </p>
      )}
      {!!entries?.length && (
        <ul className="timon-memory-list">
          {entries.map(entry => (
            <Entry key={entry.id} entry={entry} now={now} lacking={lacking} />
          ))}
        </ul>
      )}
      {entries?.length === SHOWN && (
        <p className="timon-hint">These are the first {SHOWN}. Search to find others.</p>
      )}
    </section>
  );
}

function Entry({ entry, now, lacking }: { entry: MemoryEntry; now: number; lacking?: string }) {
  const { client, host } = useServices();
  const [promoting, setPromoting] = useState(false);
  const { id, agent, text, mission_id: missionId } = entry;
  const forget = async () => {
    if (await host.confirm({ title: `Forget this ${entry.kind}?`, body: text, action: 'Forget' })) {
      await client.call('memory.rm', { id });
    }
  };
  return (
    <li className="timon-tile">
      <div className="timon-memory-head">
        <span className="timon-badge" data-kind={entry.kind}>
          {entry.kind}
        </span>
        <strong className="timon-ellipsis">
          <AgentName name={agent} />
        </strong>
        <span className="timon-hint" title={new Date(entry.recorded_at).toLocaleString()}>
          {[age(entry.recorded_at, now), REACH[entry.scope]].filter(Boolean).join(' · ')}
        </span>
        <span className="timon-memory-actions">
          {!promoting && (
            <LinkButton disabled={!!lacking} title={lacking} onClick={() => setPromoting(true)}>
              Make it a rule
            </LinkButton>
          )}
          {missionId && host.openChat && (
            <IconButton
              icon="launch"
              label="Open the mission that recorded it"
              onClick={() => attempt(host, () => host.openChat?.({ agent, missionId }))}
            />
          )}
          <IconButton
            icon="remove"
            label={lacking ?? `Forget the ${entry.kind}`}
            disabled={!!lacking}
            onClick={() => attempt(host, forget)}
          />
        </span>
      </div>
      {promoting ? (
        <RuleForm
          initial={{ scope: 'agent', target: agent, text }}
          save={draft => client.call('memory.promote', { id, ...draft })}
          onDone={() => setPromoting(false)}
        />
      ) : (
        <p className="timon-memory-text">{text}</p>
      )}
    </li>
  );
}
