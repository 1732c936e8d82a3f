import { useCallback } from 'react';

import { useKept, useLive } from '../common/hooks';
import { Problem } from '../common/states';
import { attempt, useServices } from '../services';

/** The account's choice whether plugins may write to its agents. */
export function PluginMessages() {
  const { client, host } = useServices();
  const { value, error } = useLive(
    useCallback(() => client.call('message.settings', {}), [client]),
    'messages'
  );
  const settings = useKept(value);
  const set = (from_plugins: boolean) => client.call('message.configure', { from_plugins });
  return (
    <section className="timon-form" aria-label="Plugins">
      <h3>Plugins</h3>
      <label className="timon-check">
        <input
          type="checkbox"
          checked={settings?.from_plugins ?? false}
          disabled={!settings}
          onChange={({ target }) => attempt(host, () => set(target.checked))}
        />
        Let plugins leave messages for my agents
      </label>
      <p className="timon-hint">
        It holds for every agent of your account. A plugin still reaches the agents that it created.
      </p>
      <Problem message={error} />
    </section>
  );
}
