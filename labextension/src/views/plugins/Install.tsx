import { useCallback, useState } from 'react';

import { Button } from '../common/buttons';
import { Field } from '../common/Field';
import { useLive, useLoaded, useTask } from '../common/hooks';
import { Loading, Problem } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { Permissions } from './Permissions';

export function ChooseSource({ onTarget }: Pick<PageProps, 'onTarget'>) {
  const { client, host } = useServices();
  const [typed, setTyped] = useState('');
  const { value: offers, error } = useLive(
    useCallback(() => client.call('plugin.available', {}), [client]),
    'plugins'
  );
  const path = typed.trim();
  const folder = /^[/~]/.test(path) ? path : `${host.currentFolder?.() ?? ''}/${path}`;
  return (
    <div className="timon-body">
      <div className="timon-page">
        <form
          className="timon-plugin-section"
          onSubmit={event => {
            event.preventDefault();
            onTarget({ form: 'install', folder });
          }}
        >
          <h3>Install a plugin</h3>
          <Field
            label="Folder"
            hint="A path on the server, from the file browser’s folder or absolute. `timon plugin new NAME` writes a plugin to start from."
          >
            {control => (
              <div className="timon-inline-form">
                <input
                  {...control}
                  autoFocus
                  data-code
                  spellCheck={false}
                  value={typed}
                  onChange={event => setTyped(event.target.value)}
                />
                <Button type="submit" look="primary" disabled={!path}>
                  Review…
                </Button>
              </div>
            )}
          </Field>
        </form>
        <section className="timon-plugin-section" aria-label="From Python packages">
          <h3>From Python packages</h3>
          <Problem message={error} />
          {offers?.length === 0 && (
            <p className="timon-hint">No package offers a plugin that is not installed.</p>
          )}
          {offers?.map(offer => (
            <div key={offer.id} className="timon-section-head">
              <div>
                <strong>{offer.name}</strong> <span className="timon-hint">{offer.description}</span>
                <Problem message={offer.problem} />
              </div>
              {!offer.problem && (
                <Button
                  aria-label={`Review ${offer.name}`}
                  onClick={() => onTarget({ form: 'install', package: offer.id })}
                >
                  Review…
                </Button>
              )}
            </div>
          ))}
        </section>
      </div>
    </div>
  );
}

/** Shows what the plugin in `target.folder` or `target.package` asks for, and installs it if the person agrees. */
export function Review({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const { folder, package: name } = target;
  const {
    value: offer,
    error,
    reload
  } = useLoaded(
    useCallback(() => client.call('plugin.inspect', { folder, package: name }), [client, folder, name])
  );
  const task = useTask();
  if (!offer && !error) return <Loading />;
  const install = async () => {
    const grant = offer?.permissions.map(each => each.name);
    const installing = client.call('plugin.install', { folder, package: name, grant });
    // The manifest may have changed since it was shown.
    installing.catch(reload);
    onTarget({ plugin: (await installing).id });
  };
  return (
    <div className="timon-body">
      <div className="timon-page">
        {offer && (
          <>
            <section className="timon-plugin-section">
              <h3>
                {offer.installed ? 'Replace' : 'Install'} {[offer.name, offer.version].join(' ').trim()}?
              </h3>
              {offer.description && <p>{offer.description}</p>}
              <p className="timon-hint">
                {offer.id}, from the {offer.kind} <code>{offer.source}</code>
              </p>
            </section>
            <Permissions of={offer} ungranted={offer.installed ? 'new' : undefined} />
          </>
        )}
        <Problem message={error ?? task.error} />
        <div className="timon-actions">
          {offer ? (
            <Button look="primary" disabled={task.busy} onClick={() => task.run(install)}>
              {task.busy ? 'Starting…' : 'Trust and install'}
            </Button>
          ) : (
            <Button onClick={reload}>Try again</Button>
          )}
          <Button
            autoFocus
            onClick={() => onTarget(offer?.installed ? { plugin: offer.id } : { form: 'install' })}
          >
            Back
          </Button>
        </div>
      </div>
    </div>
  );
}
