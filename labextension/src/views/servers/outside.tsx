import type { OutsideServer } from '../../api/generated';
import { capitalised } from '../common/format';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { AgentLink } from './ServerAgents';
import type { GrantForm } from './useGrantForm';
import { ORIGINS, PRIVILEGED } from './wording';

const NOT_RELAYED =
  'Claude Code connects to it by itself, so grants and the vault do not apply. Each call follows the agent’s permission mode.';

export function OutsideDetail({ server }: { server: OutsideServer }) {
  return (
    <div className="timon-body">
      <div className="timon-page timon-server">
        <section aria-label="About">
          <div className="timon-actions">
            <h3>{server.name}</h3>
            <span className="timon-badge">Claude Code’s own, read-only</span>
          </div>
          <dl>
            <dt>Origin</dt>
            <dd>{ORIGINS[server.origin]}</dd>
            <dt>Named in</dt>
            <dd>{server.source}</dd>
            <dt>Reaches</dt>
            <dd>{server.target}</dd>
          </dl>
          <p className="timon-hint">{NOT_RELAYED}</p>
        </section>
        <section aria-label="Agents">
          <h4>Switched on for</h4>
          <div className="timon-actions">
            {server.agents.map(agent => (
              <AgentLink key={agent} agent={agent} />
            ))}
          </div>
          <p className="timon-hint">
            It is off for an agent until you switch it on, on that agent’s MCP tab.
          </p>
        </section>
      </div>
    </div>
  );
}

export function OutsideSwitches({ form }: { form: GrantForm }) {
  const lacking = useLacking(PRIVILEGED);
  const { value: servers = [], error } = form.outside;
  if (servers.length === 0 && !error) return null;
  return (
    <section aria-label="Claude Code’s own">
      <h4>Claude Code’s own</h4>
      <p className="timon-hint">{lacking ?? 'Not relayed: grants and the vault do not apply to these.'}</p>
      <Problem message={error} />
      <ul>
        {servers.map(server => (
          <li key={server.id} className="timon-server-row">
            <label className="timon-check">
              <input
                type="checkbox"
                role="switch"
                disabled={!!lacking}
                checked={form.isOn(server)}
                onChange={event => form.switchTo(server, event.target.checked)}
              />
              {server.name}
            </label>
            <p className="timon-hint" title={server.source}>
              {capitalised(ORIGINS[server.origin])}: {server.target}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}
