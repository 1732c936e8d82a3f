import { useCallback, useState } from 'react';

import type { Agent, MemoryRule } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { Button, Icon, IconButton } from '../common/buttons';
import { counted } from '../common/format';
import { useLive } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import { attempt, useServices } from '../services';
import { RuleForm } from './RuleForm';

export interface SectionProps {
  agent?: Agent;
  /** Why the account may change nothing here. */
  lacking?: string;
}

export function Rules({ agent, lacking }: SectionProps) {
  const { client } = useServices();
  const [adding, setAdding] = useState(false);
  const name = agent?.name;
  const { value: rules, error } = useLive(
    useCallback(() => client.call('memory.rule.list', { agent: name }), [client, name]),
    'memory',
    'agents'
  );
  return (
    <section className="timon-form" aria-label="Rules">
      <div className="timon-section-head">
        <div>
          <h3>Rules</h3>
          <p className="timon-hint">
            Yours to write. Each new mission is told those of its project, role and agent.
          </p>
        </div>
        <Button look="primary" disabled={adding || !!lacking} title={lacking} onClick={() => setAdding(true)}>
          <Icon name="add" /> Add a rule
        </Button>
      </div>
      {adding && (
        <div className="timon-tile">
          <RuleForm
            initial={{ scope: 'agent', target: name ?? '', text: '' }}
            save={draft => client.call('memory.rule.put', draft)}
            onDone={() => setAdding(false)}
          />
        </div>
      )}
      <Problem message={error} />
      {!rules && !error && <Loading />}
      {rules?.length === 0 && !adding && <p className="timon-memory-empty">No rules yet.</p>}
      {!!rules?.length && (
        <ul className="timon-memory-list">
          {rules.map(rule => (
            <Rule key={rule.id} rule={rule} lacking={lacking} />
          ))}
        </ul>
      )}
    </section>
  );
}

function Rule({ rule, lacking }: { rule: MemoryRule; lacking?: string }) {
  const { client, host } = useServices();
  const [editing, setEditing] = useState(false);
  const { id, scope, target, text } = rule;
  const remove = async () => {
    if (await host.confirm({ title: 'Remove this rule?', body: text, action: 'Remove' })) {
      await client.call('memory.rule.rm', { id });
    }
  };
  return (
    <li className="timon-tile">
      {editing ? (
        <RuleForm
          initial={{ scope, target, text }}
          save={draft => client.call('memory.rule.put', { id, ...draft })}
          onDone={() => setEditing(false)}
        />
      ) : (
        <>
          <div className="timon-memory-head">
            <span className="timon-badge">{scope}</span>
            <strong className="timon-ellipsis">
              {scope === 'agent' ? <AgentName name={target} /> : target}
            </strong>
            <span className="timon-hint">about {counted(rule.tokens, 'token')}</span>
            <span className="timon-memory-actions">
              <IconButton
                icon="edit"
                label={lacking ?? 'Edit the rule'}
                disabled={!!lacking}
                onClick={() => setEditing(true)}
              />
              <IconButton
                icon="remove"
                label={lacking ?? 'Remove the rule'}
                disabled={!!lacking}
                onClick={() => attempt(host, remove)}
              />
            </span>
          </div>
          <p className="timon-memory-text">{text}</p>
        </>
      )}
    </li>
  );
}
