import { useCallback, useEffect, useRef } from 'react';

import type { Backend, Check } from '../../api/generated';
import { Button, Icon, LinkButton } from '../common/buttons';
import { capitalised } from '../common/format';
import { NoModelBadge, titleBesideBadge } from '../common/Header';
import { type Loaded, useLoaded, useTask } from '../common/hooks';
import { Loading, Problem, Prose, Spinner } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { removeBackend } from './removeBackend';

export function BackendTile({ backend, onChat }: { backend: Backend; onChat: () => Promise<void> }) {
  const services = useServices();
  const { client, catalogue } = services;
  const { name, installed } = backend;
  const install = useCatalogue().installs[name];
  const title = titleBesideBadge(backend);
  const task = useTask();
  const runCheck = useCallback(() => client.call('backend.check', { name }), [client, name]);
  const needsCheck = installed && backend.capabilities.has_model;
  const check = useLoaded(needsCheck ? runCheck : null);
  const isUnready = check.value?.some(({ status }) => status !== 'ok') ?? false;

  // A command can start an install whose tile is out of sight.
  const tile = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (install?.busy) tile.current?.scrollIntoView({ block: 'center' });
  }, [install]);

  return (
    <li ref={tile} className="timon-tile" aria-label={title}>
      <div className="timon-row">
        <strong className="timon-ellipsis">{title}</strong>
        <NoModelBadge backend={backend} />
      </div>
      <div className="timon-hint">
        <Prose text={backend.description} />
      </div>
      {needsCheck && <Readiness check={check} />}
      {!installed && !backend.installable && backend.fix && (
        <div>
          <Prose text={backend.fix} />
        </div>
      )}
      {!installed && <Problem message={install?.error} />}
      <Problem message={task.error} />
      <div className="timon-actions">
        {installed && (
          <Button
            look="primary"
            needs="agents:manage"
            disabled={task.busy || isUnready}
            onClick={() => task.run(onChat)}
          >
            Start a chat
          </Button>
        )}
        {!installed && backend.installable && (
          <Button
            needs="agents:privileged-config"
            disabled={install?.busy}
            onClick={() => void catalogue.install(name)}
          >
            {install?.busy && <Spinner />}
            {install?.busy ? 'Installing…' : 'Install'}
          </Button>
        )}
        {!backend.builtin && !backend.by_operator && (
          <Button
            needs="agents:privileged-config"
            onClick={() => task.run(() => removeBackend(services, name))}
          >
            Remove
          </Button>
        )}
      </div>
    </li>
  );
}

export function Readiness({ check }: { check: Loaded<Check[]> }) {
  const again = <LinkButton onClick={check.reload}>Check again</LinkButton>;
  if (check.pending) return <Loading label="Checking the sign-in…" />;
  if (!check.value) return <Problem message={check.error}>{again}</Problem>;
  const failures = check.value.filter(({ status }) => status !== 'ok');
  const text = failures
    .map(({ detail, fix }) => [capitalised(detail), fix].filter(Boolean).join(' '))
    .join(' ');
  return (
    <div
      className="timon-readiness"
      title={check.value.map(({ name, detail }) => `${name}: ${detail}`).join('\n')}
    >
      <span className="timon-status" data-status={text ? 'interrupted' : 'completed'}>
        <Icon name={text ? 'warning' : 'check'} />
      </span>
      <div>
        <Prose text={text || 'Ready'} /> {text && again}
      </div>
    </div>
  );
}
