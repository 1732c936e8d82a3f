import { useCallback, useMemo } from 'react';

import type { Agent } from '../../api/generated';
import { Icon, LinkButton } from '../common/buttons';
import { useKept, useLive } from '../common/hooks';
import { Prose } from '../common/states';
import { useServices } from '../services';

/** What the agent, as it is saved, still lacks to run. */
export function Readiness({ agent: { name, backend, profile } }: { agent: Agent }) {
  const { client } = useServices();
  const quick = useLive(
    useCallback(() => client.call('agent.check', { name, sign_in: false }), [client, name]),
    'agents',
    'backends',
    'docs',
    'projects',
    'profiles',
    'vault'
  );
  // This starts the CLI, so it is done again only when what it signs in with may have changed.
  const signIn = useLive(
    useMemo(
      () => ((profile ?? backend) ? () => client.call('agent.check', { name }) : null),
      [client, name, backend, profile]
    ),
    'backends',
    'profiles',
    'vault'
  );
  const checks = useKept(quick.value);
  const slow = signIn.value?.filter(
    check =>
      ['backend', 'sign-in'].includes(check.name) && !checks?.some(each => each.detail === check.detail)
  );
  const lacks = [...(checks ?? []), ...(slow ?? [])].filter(check => check.status !== 'ok');
  const [error, pending] = [quick.error ?? signIn.error, quick.pending || signIn.pending];
  const reload = () => [quick, signIn].forEach(each => each.reload());
  const state = lacks.length ? 'lacking' : error ? 'unknown' : checks && slow ? 'ready' : 'checking';
  const title = {
    unknown: `Its readiness is not known. ${error ?? ''}`,
    checking: 'Checking what it needs to run…',
    lacking: 'Not ready to run',
    ready: 'Ready to run'
  }[state];
  return (
    <section className="timon-ready" aria-label="Readiness" data-state={state}>
      <div className="timon-row">
        <Icon name={state === 'ready' ? 'check' : state === 'checking' ? 'clock' : 'warning'} />
        <span className="timon-spacer">{title}</span>
        {(state === 'lacking' || state === 'unknown') && (
          <LinkButton onClick={reload}>{pending ? 'Checking…' : 'Check again'}</LinkButton>
        )}
      </div>
      {state === 'lacking' && (
        <ul>
          {lacks.map(({ detail, fix }) => (
            <li key={detail}>
              <Prose text={`${detail} ${fix ?? ''}`} />
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
