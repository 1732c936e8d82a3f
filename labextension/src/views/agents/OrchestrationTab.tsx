import { useCallback, useState } from 'react';

import type { Agent, Orchestration } from '../../api/generated';
import { AgentFace, AgentName } from '../common/Avatar';
import { Button, Icon, IconButton } from '../common/buttons';
import { CheckField } from '../common/Field';
import { useKept, useLive } from '../common/hooks';
import { useReadOnly } from '../common/readOnly';
import { Failure, Loading } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { bound, ReportsToField } from './fields';
import { matchesSearch } from './search';
import { type SavedTabProps, usePendingSave } from './tab';
import { AddTeam, TeamsNote } from './teams';

const OFFERED = 8;

export function OrchestrationTab(tab: SavedTabProps) {
  const { client } = useServices();
  const { name } = tab.agent;
  const { value, error, reload } = useLive(
    useCallback(() => client.call('agent.orchestration.get', { agent: name }), [client, name]),
    'agents'
  );
  const saved = useKept(value);
  return (
    <div className="timon-form">
      <ReportsToField {...tab} />
      <CheckField label="Temporary: made for one piece of work" {...bound(tab, 'temporary')} />
      {saved ? (
        <>
          <TeamsNote teams={saved.teams} />
          <Orchestrated agent={tab.agent} saved={saved} />
        </>
      ) : error ? (
        <Failure title="Whom it orchestrates cannot be read" message={error} retry={reload} />
      ) : (
        <Loading />
      )}
    </div>
  );
}

function Orchestrated({ agent, saved }: { agent: Agent; saved: Orchestration }) {
  const { client, catalogue } = useServices();
  const { agents, teams } = useCatalogue();
  const others = agents.filter(other => other.id !== agent.id);
  const among = (names: string[]) => {
    const wanted = new Set(names);
    return others.filter(other => wanted.has(other.name));
  };
  // By ID, which outlasts a rename. Null is the inherited list, and undefined what is saved.
  const [draft, setDraft] = useState<Set<string> | null>();
  const [query, setQuery] = useState('');
  const readOnly = useReadOnly();

  const save = useCallback(
    async ({ name }: Agent) => {
      const listed = catalogue.get().agents.filter(other => draft?.has(other.id));
      if (draft)
        await client.call('agent.orchestration.set', { agent: name, agents: listed.map(each => each.name) });
      else await client.call('agent.orchestration.reset', { agent: name });
      await catalogue.refresh();
      setDraft(last => (last === draft ? undefined : last));
    },
    [client, catalogue, draft]
  );
  usePendingSave(draft === undefined ? null : save);

  const inherited = draft === undefined ? agent.orchestrates === null : draft === null;
  const listed = draft
    ? others.filter(other => draft.has(other.id))
    : among((inherited ? null : agent.orchestrates) ?? saved.inherited_agents);
  const list = (chosen: Agent[]) => setDraft(new Set(chosen.map(each => each.id)));
  const [isListed, reports] = [new Set(listed), new Set(among(saved.reports))];
  const mates = new Set(among(saved.teammates));
  const tags = (other: Agent) => (
    <>
      {reports.has(other) && <span className="timon-badge">report</span>}
      {mates.has(other) && <span className="timon-badge">teammate</span>}
    </>
  );
  const found = query.trim()
    ? others.filter(other => !isListed.has(other) && matchesSearch(other, query))
    : [];
  const add = (other: Agent | undefined) => {
    if (!other) return;
    list([...listed, other]);
    setQuery('');
  };
  const origin =
    agent.role?.toLowerCase() === 'orchestrator'
      ? 'The orchestrator role gives it every agent.'
      : 'It has those who report to it, at any depth.';

  return (
    <section className="timon-form timon-orchestrated" aria-label="Orchestrates">
      <div>
        <div className="timon-section-head">
          <h4>Orchestrates</h4>
          <span className="timon-badge">{inherited ? 'Inherited' : 'Set by hand'}</span>
        </div>
        <p className="timon-hint">
          The agents that it may start missions for, besides itself.{' '}
          {inherited ? origin : 'This list stands alone: its role and the reporting lines add nothing to it.'}
        </p>
      </div>
      {!readOnly && (
        <>
          <div className="timon-actions">
            <Button
              disabled={[...reports].every(each => isListed.has(each))}
              onClick={() => list([...listed, ...reports])}
            >
              Add reports
            </Button>
            <AddTeam
              teams={teams}
              own={saved.teams}
              onAdd={team => list([...listed, ...among(team.agents)])}
            />
            <Button onClick={() => list(others)}>All</Button>
            <Button onClick={() => list([])}>None</Button>
            <Button
              disabled={inherited}
              onClick={() => setDraft(agent.orchestrates === null ? undefined : null)}
            >
              Restore inherited
            </Button>
          </div>
          <input
            aria-label="Add an agent"
            placeholder="Search for an agent to add"
            value={query}
            onChange={event => setQuery(event.target.value)}
            onKeyDown={event => event.key === 'Enter' && add(found[0])}
          />
        </>
      )}
      {query.trim() && (
        <div className="timon-found">
          {found.slice(0, OFFERED).map(other => (
            <button
              key={other.id}
              type="button"
              className="timon-list-item"
              aria-label={`Add ${other.name}`}
              onClick={() => add(other)}
            >
              <Icon name="add" />
              <span className="timon-ellipsis">{other.name}</span>
              {tags(other)}
            </button>
          ))}
          {!found.length && <p className="timon-hint">No other agent matches.</p>}
          {found.length > OFFERED && (
            <p className="timon-hint">And {found.length - OFFERED} more: type on.</p>
          )}
        </div>
      )}
      <ul>
        {listed.map(other => (
          <li key={other.id} className="timon-row">
            <AgentFace agent={other} />
            <span className="timon-ellipsis">
              <AgentName name={other.name} />
            </span>
            {tags(other)}
            <span className="timon-spacer" />
            <IconButton
              icon="close"
              disabled={Boolean(readOnly)}
              label={`Take ${other.name} off the list`}
              onClick={() => list(listed.filter(each => each !== other))}
            />
          </li>
        ))}
      </ul>
      {!listed.length && <p className="timon-muted">Nobody but itself.</p>}
    </section>
  );
}
