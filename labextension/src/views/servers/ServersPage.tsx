import type { McpServer, OutsideServer } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { Listing } from '../common/Listing';
import { useLacking } from '../common/rights';
import { Split, SplitEntry } from '../common/Split';
import { Loading, Placeholder, Problem } from '../common/states';
import type { PageProps } from '../page';
import { OutsideDetail } from './outside';
import { PasteSnippet } from './PasteSnippet';
import { ServerDetail } from './ServerDetail';
import { ServerForm } from './ServerForm';
import { State } from './State';
import { useOutsideServers, useServers } from './useServers';
import { addressOf, ORIGINS, PRIVILEGED } from './wording';

type Listed = PageProps & { servers: McpServer[]; outside: OutsideServer[] };

/** The target is `{ server }`, `{ outside }` with an ID, or a `form`: `new`, `paste`, or a server's `edit`. */
export function ServersPage({ target, onTarget }: PageProps) {
  const loaded = useServers();
  const outside = useOutsideServers();
  const shared = { target, onTarget, outside: outside.value ?? [] };
  return (
    <Listing loaded={loaded} failure="The servers cannot be read">
      {servers => (
        <Split
          list={<ServerList {...shared} servers={servers} outsideError={outside.error} />}
          chosen={Boolean(target.server ?? target.outside ?? target.form)}
          backLabel="All servers"
          onBack={() => onTarget({})}
        >
          <Chosen {...shared} servers={servers} pending={loaded.pending} />
        </Split>
      )}
    </Listing>
  );
}

function ServerList({
  servers,
  outside,
  outsideError,
  target,
  onTarget
}: Listed & { outsideError?: string }) {
  const lacking = useLacking(PRIVILEGED);
  return (
    <div className="timon-server-list">
      <div className="timon-actions">
        <Button look="primary" disabled={!!lacking} title={lacking} onClick={() => onTarget({ form: 'new' })}>
          <Icon name="add" /> Add server
        </Button>
        <Button disabled={!!lacking} title={lacking} onClick={() => onTarget({ form: 'paste' })}>
          Paste JSON…
        </Button>
        <p className="timon-hint">{lacking}</p>
      </div>
      <section aria-label="Your servers">
        <h3>Your servers</h3>
        {servers.map(server => (
          <SplitEntry
            key={server.name}
            title={server.name}
            aside={<State state={server.state} />}
            detail={server.description || addressOf(server)}
            chosen={server.name === target.server}
            onChoose={() => onTarget({ server: server.name })}
          />
        ))}
        {servers.length === 0 && <p className="timon-hint">None yet. Add one, or paste its JSON.</p>}
      </section>
      {(outside.length > 0 || outsideError) && (
        <section aria-label="Claude Code’s own">
          <h3>Claude Code’s own</h3>
          <Problem message={outsideError} />
          {outside.map(each => (
            <SplitEntry
              key={each.id}
              title={each.name}
              aside={each.agents.length ? `on for ${each.agents.length}` : 'off'}
              detail={ORIGINS[each.origin]}
              chosen={each.id === target.outside}
              onChoose={() => onTarget({ outside: each.id })}
            />
          ))}
        </section>
      )}
    </div>
  );
}

function Chosen({ servers, outside, pending, target, onTarget }: Listed & { pending: boolean }) {
  const server = servers.find(each => each.name === target.server);
  const theirs = outside.find(each => each.id === target.outside);
  if (target.form === 'paste') return <PasteSnippet onTarget={onTarget} />;
  if (target.form === 'new') return <ServerForm onTarget={onTarget} />;
  if (server && target.form) return <ServerForm key={server.name} server={server} onTarget={onTarget} />;
  if (server) return <ServerDetail key={server.name} server={server} onTarget={onTarget} />;
  if (theirs) return <OutsideDetail server={theirs} />;
  if (target.server && pending) return <Loading />;
  return (
    <Placeholder icon="plug" title="MCP servers">
      <p>
        A server gives agents more tools. Timon stands between the two: an agent gets only the tools that you
        grant, on any backend, and never sees the server’s secrets.
      </p>
    </Placeholder>
  );
}
