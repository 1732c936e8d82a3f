import { Fragment, useState } from 'react';

import type { McpServer } from '../../api/generated';
import { Button } from '../common/buttons';
import { counted } from '../common/format';
import { useTask } from '../common/hooks';
import { OriginBadge } from '../common/OriginBadge';
import { useLacking } from '../common/rights';
import { Problem, Prose } from '../common/states';
import type { PageProps } from '../page';
import { attempt, useServices } from '../services';
import { pairsOf } from './SecretPairs';
import { ServerAgents } from './ServerAgents';
import { State } from './State';
import { ToolGroups } from './ToolGroups';
import { useCheck } from './useServers';
import { addressOf, GROUPS, type Group, PRIVILEGED } from './wording';

export function ServerDetail({ server, onTarget }: { server: McpServer } & Pick<PageProps, 'onTarget'>) {
  const { client, host } = useServices();
  const [lacking, mayNotCheck] = [useLacking(PRIVILEGED), useLacking('agents:manage')];
  const { check, busy, error } = useCheck(server, !mayNotCheck);
  const { name } = server;
  const remove = async () => {
    const body = `It is attached to ${counted(server.agents.length, 'agent')}. Its grants, secrets and sign-in are removed for good.`;
    if (!(await host.confirm({ title: `Remove the server ${name}?`, body, action: 'Remove' }))) return;
    await client.call('server.remove', { name });
    onTarget({});
  };
  const regroup = (tool: string, group: Group | 'annotated') =>
    attempt(host, () => client.call('server.regroup', { name, tool, group }));
  return (
    <div className="timon-body">
      <div className="timon-page timon-server">
        <section aria-label="About">
          <div className="timon-section-head">
            <div className="timon-actions">
              <h3>{name}</h3>
              <OriginBadge of={server} />
              <span role="status">
                <State state={server.state} checking={busy} />
              </span>
            </div>
            <div className="timon-actions">
              <Button disabled={busy || !!mayNotCheck} title={mayNotCheck} onClick={check}>
                Check
              </Button>
              <Button
                disabled={!!lacking}
                title={lacking}
                onClick={() => onTarget({ server: name, form: 'edit' })}
              >
                Edit
              </Button>
              <Button disabled={!!lacking} title={lacking} onClick={() => attempt(host, remove)}>
                Remove
              </Button>
            </div>
          </div>
          {server.description && <p>{server.description}</p>}
          <dl>
            <dt>{server.url ? 'URL' : 'Command'}</dt>
            <dd>{addressOf(server)}</dd>
            {pairsOf({
              ...(server.cwd && { 'Starts in': server.cwd }),
              ...server.env,
              ...server.headers
            }).map(([key, value]) => (
              <Fragment key={key}>
                <dt>{key}</dt>
                <dd>{value}</dd>
              </Fragment>
            ))}
          </dl>
          <Problem message={error ?? (server.state === 'down' ? server.problem : null)} />
          <SignIn key={String(server.signed_in)} server={server} lacking={lacking} />
        </section>
        <ServerAgents server={server} />
        <section aria-label="Tools">
          <h4>Tools</h4>
          <ToolGroups
            tools={server.tools}
            heading={({ label }, tools) => `${label} (${tools.length})`}
            row={tool => (
              <>
                <code>{tool.name}</code>
                <select
                  aria-label={`Group of ${tool.name}`}
                  disabled={!!lacking}
                  title={lacking}
                  value={tool.group}
                  onChange={({ target: { value } }) =>
                    regroup(tool.name, value === tool.annotated ? 'annotated' : (value as Group))
                  }
                >
                  {GROUPS.map(({ group, label }) => (
                    <option key={group} value={group}>
                      {label + (group === tool.annotated && group !== tool.group ? ' (as annotated)' : '')}
                    </option>
                  ))}
                </select>
              </>
            )}
          />
        </section>
      </div>
    </div>
  );
}

function SignIn({ server, lacking }: { server: McpServer; lacking?: string }) {
  const { client } = useServices();
  const { run, busy, error } = useTask();
  const [url, setUrl] = useState<string>();
  const { name } = server;
  const needed = server.state === 'needs_sign_in';
  if (!needed && !server.signed_in) return null;
  const signIn = async () => {
    const started = await client.call('server.sign_in', { name, page: location.origin + location.pathname });
    setUrl(started.url);
    window.open(started.url, '_blank', 'noopener,noreferrer');
  };
  const signOut = () => client.call('server.sign_out', { name });
  return (
    <>
      <div className="timon-actions">
        <Button
          look={needed ? 'primary' : 'plain'}
          disabled={busy || !!lacking}
          title={lacking}
          onClick={() => run(needed ? signIn : signOut)}
        >
          {needed ? 'Sign in' : 'Sign out'}
        </Button>
        <span className="timon-hint">
          {!needed ? (
            'Signed in. Every agent that has this server acts under that account.'
          ) : url ? (
            <>
              Finish in the new tab. If none opened, go to{' '}
              <a href={url} target="_blank" rel="noopener noreferrer">
                {new URL(url).host}
              </a>
              .
            </>
          ) : (
            <Prose text={server.problem ?? ''} />
          )}
        </span>
      </div>
      <Problem message={error} />
    </>
  );
}
