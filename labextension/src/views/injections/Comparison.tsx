import { useCallback, useRef } from 'react';

import type { InjectionChange, Mission } from '../../api/generated';
import { Diff } from '../chat/Diff';
import { counted, exactCount } from '../common/format';
import { Fold } from '../common/Fold';
import { Failure, Loading } from '../common/states';
import { useServices } from '../services';
import { useFollowed } from './usePrompt';
import { about } from './wording';

const UNFOLDED = 20;
const SETTINGS = { agent: 'Agent', backend: 'Backend', model: 'Model', thinking: 'Thinking' } as const;

function total(changes: InjectionChange[], side: 'tokens_before' | 'tokens_after'): number {
  return changes.reduce((sum, each) => sum + (each.kind === 'folder_file' ? 0 : (each[side] ?? 0)), 0);
}

function signed(count: number): string {
  return count === 0 ? '±0' : `${count > 0 ? '+' : '−'}${exactCount(Math.abs(count))}`;
}

/** From `mission` to `other`, or to what its agent would be told now. */
export function Comparison({ mission, other }: { mission: Mission; other?: Mission }) {
  const { client } = useServices();
  const element = useRef<HTMLDivElement>(null);
  const [id, otherId] = [mission.id, other?.id];
  const { value, error, reload } = useFollowed(
    useCallback(
      () => client.call('prompt.compare', { mission_id: id, other_id: otherId }),
      [client, id, otherId]
    ),
    element
  );
  return (
    <div ref={element} className="timon-view">
      {value && <Differences changes={value} mission={mission} other={other} />}
      {error && <Failure title="They cannot be compared" message={error} retry={reload} />}
      {!value && !error && <Loading />}
    </div>
  );
}

function Differences(props: { changes: InjectionChange[]; mission: Mission; other?: Mission }) {
  const { changes, mission, other } = props;
  const differing = changes.filter(each => each.change !== 'same');
  const same = changes.filter(each => each.change === 'same');
  const [before, after] = [total(changes, 'tokens_before'), total(changes, 'tokens_after')];
  const settings = (Object.keys(SETTINGS) as (keyof typeof SETTINGS)[]).filter(
    name => other && other[name] !== mission[name]
  );
  return (
    <div className="timon-body timon-injections">
      <p className="timon-muted">
        From what “{mission.title}” was told to what{' '}
        {other ? `“${other.title}” was told` : `${mission.agent} would be told now`}.
      </p>
      {settings.length > 0 && (
        <dl className="timon-injections-facts">
          {settings.map(name => (
            <div key={name}>
              <dt>{SETTINGS[name]}</dt>
              <dd>
                {mission[name] ?? 'default'} → {other?.[name] ?? 'default'}
              </dd>
            </div>
          ))}
        </dl>
      )}
      <p role="status">
        <strong>
          {differing.length ? `${counted(differing.length, 'difference')}.` : 'The prompts are the same.'}
        </strong>{' '}
        {differing.length > 0 &&
          `From ${about(before)} to ${about(after)} tokens (${signed(after - before)}).`}
      </p>
      <ul aria-label="Differences">
        {differing.map((each, index) => (
          <li key={`${each.kind} ${each.name} ${index}`} className="timon-injection" aria-label={each.name}>
            <Fold initiallyOpen={index < UNFOLDED} summary={<Summary change={each} />}>
              <Diff
                change={{
                  path: each.name,
                  old_text: each.before === null ? null : `${each.before}\n`,
                  new_text: each.after === null ? '' : `${each.after}\n`
                }}
              />
            </Fold>
          </li>
        ))}
      </ul>
      {same.length > 0 && (
        <Fold className="timon-muted" summary={`${counted(same.length, 'item')} the same in both`}>
          {same.map(each => each.name).join(', ')}
        </Fold>
      )}
    </div>
  );
}

function Summary({ change }: { change: InjectionChange }) {
  return (
    <>
      <span className="timon-injection-title">
        <strong>{change.name}</strong>
        <span className="timon-badge">{change.change}</span>
        {change.kind === 'folder_file' && <span className="timon-badge">not injected</span>}
      </span>
      <span className="timon-hint">{signed((change.tokens_after ?? 0) - (change.tokens_before ?? 0))}</span>
    </>
  );
}
