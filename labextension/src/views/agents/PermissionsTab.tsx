import { useCallback } from 'react';

import { Button } from '../common/buttons';
import { useLive } from '../common/hooks';
import { Failure, Loading } from '../common/states';
import { attempt, useServices } from '../services';
import { PermissionFields } from './fields';
import type { SavedTabProps } from './tab';

export function PermissionsTab(tab: SavedTabProps) {
  return (
    <div className="timon-form">
      <PermissionFields {...tab} />
      <h4>Remembered answers</h4>
      <Remembered agent={tab.agent.name} />
    </div>
  );
}

function Remembered({ agent }: { agent: string }) {
  const { client, host } = useServices();

  const { value, error, reload } = useLive(
    useCallback(() => client.call('permission.list', { agent }), [client, agent]),
    'permissions'
  );

  if (error) return <Failure title="The permissions cannot be listed" message={error} retry={reload} />;
  if (!value) return <Loading />;
  if (!value.length) {
    return (
      <p className="timon-hint">
        Nothing remembered. What you allow always, or for a session, is listed here, where you can revoke it.
      </p>
    );
  }
  return (
    <ul className="timon-form">
      {value.map(({ id, covers, scope, account, granted_at }) => (
        <li key={id} className="timon-tile">
          <div>{covers}</div>
          <div className="timon-row">
            <span className="timon-hint timon-spacer" title={new Date(granted_at).toLocaleString()}>
              {scope === 'always' ? 'Always' : 'For one session or map'} · {account}
            </span>
            <Button
              needs="missions:run"
              onClick={() => attempt(host, () => client.call('permission.revoke', { permission_id: id }))}
            >
              Revoke
            </Button>
          </div>
        </li>
      ))}
    </ul>
  );
}
