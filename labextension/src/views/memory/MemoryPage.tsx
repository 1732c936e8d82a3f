import { useCallback } from 'react';

import { SelectField } from '../common/Field';
import { useLive } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Loading, Problem } from '../common/states';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { Entries } from './Entries';
import { Rules } from './Rules';

const SCOPES = {
  none: 'Its memory scope is none: it records nothing, and is told no rules.',
  session: 'Its memory scope is session: it is told its rules, and its notes end with each mission.',
  agent: 'Its memory scope is agent: it is told its rules and its recent pitfalls.',
  global: 'Its memory scope is global: it is told its rules, its recent pitfalls and the global digest.'
};

export function MemoryPage({ target, onTarget }: PageProps) {
  const { agents } = useCatalogue();
  const agent = agents.find(each => each.name === target.agent);
  const lacking = useLacking('memory:manage');
  return (
    <div className="timon-body">
      <div className="timon-page timon-memory">
        <SelectField
          label="Memory of"
          value={agent?.name ?? ''}
          options={[
            { value: '', label: 'All agents' },
            ...agents.map(({ name }) => ({ value: name, label: name }))
          ]}
          hint={agent && SCOPES[agent.memory_scope]}
          onChange={name => onTarget({ agent: name })}
        />
        <Rules key={`rules ${agent?.id}`} agent={agent} lacking={lacking} />
        <Entries key={`entries ${agent?.id}`} agent={agent} lacking={lacking} />
        {(!agent || agent.memory_scope === 'global') && <Digest />}
      </div>
    </div>
  );
}

function Digest() {
  const { client } = useServices();
  const { value, error } = useLive(
    useCallback(() => client.call('memory.digest', {}), [client]),
    'memory',
    'agents'
  );
  return (
    <section className="timon-form" aria-label="Global digest">
      <div>
        <h3>Global digest</h3>
        <p className="timon-hint">
          Timon writes it from what agents with global memory record, and tells it to each of them.
          {value?.text && ` About ${value.tokens} of ${value.cap} tokens.`}
        </p>
      </div>
      <Problem message={error} />
      {!value && !error && <Loading />}
      {value && (
        <p className={value.text ? 'timon-tile timon-memory-text' : 'timon-memory-empty'}>
          {value.text || 'Nothing is shared yet.'}
        </p>
      )}
    </section>
  );
}
