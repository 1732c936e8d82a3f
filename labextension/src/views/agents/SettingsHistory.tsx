import { useCallback, useState } from 'react';

import type { ChangedSetting, SettingsVersion } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { capitalised } from '../common/format';
import { useKept, useLive, useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { useServices } from '../services';
import { VersionLine } from './VersionLine';

const SHOWN_AT_FIRST = 8;
const LABELS: Partial<Record<string, string>> = {
  cwd: 'Working folder',
  large_read_kb: 'Large from (KB)',
  memory_scope: 'Memory',
  concurrent_tasks: 'Tasks at once'
};

const labelOf = ({ setting }: ChangedSetting) => LABELS[setting] ?? capitalised(setting.replaceAll('_', ' '));

function shown(setting: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? 'On' : 'Off';
  if (typeof value === 'number') return String(value);
  if (setting === 'orchestrates' && value === null) return '(inherited)';
  const text = Array.isArray(value) ? value.join('\n') : typeof value === 'string' ? value : '';
  return text || '(none)';
}

export function SettingsHistory({ agent }: { agent: string }) {
  const { client } = useServices();
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const { value, error, reload } = useLive(
    useCallback(() => client.call('agent.history.list', { agent, limit: limit + 1 }), [client, agent, limit]),
    'agents'
  );
  const versions = useKept(value);
  if (error) return <Failure title="The settings' history cannot be listed" message={error} retry={reload} />;
  if (!versions) return <Loading />;
  return (
    <section aria-label="History of the settings">
      <h4>Settings</h4>
      <p className="timon-hint">Restoring them leaves the name and the docs as they are.</p>
      <ul className="timon-versions">
        {versions.slice(0, limit).map((version, index) => {
          const what = version.version === 1 ? 'First settings' : version.changes.map(labelOf).join(', ');
          return (
            <li key={version.version}>
              <Fold summary={<VersionLine title={`v${version.version} ${what}`} {...version} />}>
                <Changes agent={agent} version={version} isCurrent={index === 0} />
              </Fold>
            </li>
          );
        })}
      </ul>
      {versions.length > limit && (
        <LinkButton onClick={() => setLimit(limit + 50)}>Show older settings</LinkButton>
      )}
    </section>
  );
}

function Changes(props: { agent: string; version: SettingsVersion; isCurrent: boolean }) {
  const { client } = useServices();
  const { version, changes } = props.version;
  const lacking = useLacking('agents:manage');
  const task = useTask();
  const restore = () => client.call('agent.history.restore', { agent: props.agent, version });
  return (
    <>
      <dl className="timon-changes">
        {changes.map(change => (
          <div key={change.setting}>
            <dt>{labelOf(change)}</dt>
            <dd>
              {version > 1 && <del>{shown(change.setting, change.before)}</del>}
              <ins>{shown(change.setting, change.after)}</ins>
            </dd>
          </div>
        ))}
      </dl>
      <Problem message={task.error} />
      <div className="timon-actions">
        {props.isCurrent ? (
          <span className="timon-hint">These are the current settings.</span>
        ) : (
          <Button title={lacking} disabled={Boolean(lacking) || task.busy} onClick={() => task.run(restore)}>
            Restore these settings
          </Button>
        )}
      </div>
    </>
  );
}
