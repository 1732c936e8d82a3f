import { Fragment, useCallback } from 'react';

import type { Plugin } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { counted, moment } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import type { PageProps } from '../page';
import { useServices, useStore } from '../services';
import { type Half, halvesOf } from './halves';
import { MANAGING, Permissions } from './Permissions';
import { PluginSettings } from './PluginSettings';

export function StateLabel({ plugin: { state, problem } }: { plugin: Plugin }) {
  const troubled = state === 'running' && problem;
  return (
    <span className="timon-plugin-state" data-state={troubled ? 'blocked' : state}>
      {troubled ? 'needs attention' : state}
    </span>
  );
}

export function PluginDetail({ plugin, onTarget }: { plugin: Plugin } & Pick<PageProps, 'onTarget'>) {
  const services = useServices();
  const { client, host } = services;
  const half = useStore(halvesOf(services)).halves.find(each => each.plugin === plugin.id);
  const [lacking, task] = [useLacking(MANAGING), useTask()];
  const { id, name, failures } = plugin;
  const guarded = { disabled: Boolean(lacking) || task.busy, title: lacking };
  const run = (operation: 'plugin.enable' | 'plugin.disable') => () =>
    task.run(() => client.call(operation, { id }));
  const remove = async () => {
    const body =
      'Its settings and its state are deleted. Its routines and triggers are switched off and kept. Its agents and pipelines stay.';
    if (!(await host.confirm({ title: `Remove the plugin ${name}?`, body, action: 'Remove' }))) return;
    const { routines, triggers } = await client.call('plugin.remove', { id });
    onTarget({}, 'staying');
    const kept = [
      ...routines.map(each => `The routine “${each}”`),
      ...triggers.map(each => `The trigger “${each}”`)
    ];
    if (kept.length) await host.inform?.('These are switched off, and kept', kept);
  };
  const source = plugin.kind === 'folder' ? { folder: plugin.source } : { package: id };
  const repeatsAFailure = failures.some(each => plugin.problem?.endsWith(each.message));
  return (
    <div className="timon-body">
      <div className="timon-page">
        <section className="timon-plugin-section" aria-label="About">
          <div className="timon-section-head">
            <div className="timon-actions">
              <h3>{name}</h3>
              {plugin.version && <span className="timon-badge">{plugin.version}</span>}
              <StateLabel plugin={plugin} />
            </div>
            <div className="timon-actions">
              {plugin.enabled && (
                <Button {...guarded} onClick={run('plugin.enable')}>
                  Restart
                </Button>
              )}
              <Button {...guarded} onClick={run(plugin.enabled ? 'plugin.disable' : 'plugin.enable')}>
                {plugin.enabled ? 'Disable' : 'Enable'}
              </Button>
              <Button {...guarded} onClick={() => onTarget({ form: 'install', ...source })}>
                Install again…
              </Button>
              <Button {...guarded} onClick={() => task.run(remove)}>
                Remove…
              </Button>
            </div>
          </div>
          {plugin.description && <p>{plugin.description}</p>}
          <p className="timon-hint">
            {id}, from the {plugin.kind} <code>{plugin.source}</code>. Installed {moment(plugin.installed_at)}{' '}
            by {plugin.installed_by}.
          </p>
          <Problem message={task.error} />
          <Problem message={repeatsAFailure ? null : plugin.problem} />
          {failures.map(({ where, message, count }) => (
            <Problem key={where} message={`${counted(count, 'error')} in ${where}: ${message}`} />
          ))}
          <Problem message={half?.error} />
        </section>
        <Additions plugin={plugin} half={half} />
        {plugin.settings.length > 0 && <PluginSettings plugin={plugin} />}
        <Permissions of={plugin} ungranted="not granted" />
        {!lacking && (
          <Fold summary={<strong>Log</strong>}>
            <Log id={id} />
          </Fold>
        )}
      </div>
    </div>
  );
}

function Additions({ plugin, half }: { plugin: Plugin; half?: Half }) {
  const store = halvesOf(useServices());
  const named = (names: string[]) => names.map(name => <code key={name}>{name}</code>);
  const added = Object.entries({
    Pages: (half?.pages ?? []).map(({ id, title }) => (
      <LinkButton key={id} onClick={() => store.showPage(plugin.id, id)}>
        {title}
      </LinkButton>
    )),
    Widgets: (half?.widgets ?? []).map(({ id, title }) => <span key={id}>{title}</span>),
    Routes: named(plugin.routes),
    Timers: named(plugin.timers),
    Tools: named(plugin.tools),
    Skills: named(plugin.skills)
  }).filter(([, each]) => each.length > 0);
  if (added.length === 0) return null;
  return (
    <section className="timon-plugin-section" aria-label="What it adds">
      <h3>What it adds</h3>
      <dl className="timon-plugin-additions">
        {added.map(([kind, each]) => (
          <Fragment key={kind}>
            <dt>{kind}</dt>
            <dd>{each}</dd>
          </Fragment>
        ))}
      </dl>
    </section>
  );
}

function Log({ id }: { id: string }) {
  const { client } = useServices();
  const { value, error, reload } = useLive(
    useCallback(() => client.call('plugin.log', { id }), [client, id]),
    'plugins'
  );
  return (
    <>
      <Problem message={error} />
      <pre className="timon-plugin-log" tabIndex={0}>
        {value?.text === '' ? 'Nothing yet.' : value?.text}
      </pre>
      <div className="timon-actions">
        <Button onClick={reload}>Refresh</Button>
      </div>
    </>
  );
}
