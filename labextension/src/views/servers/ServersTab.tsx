import type { SavedTabProps } from '../agents/tab';
import { PageLink } from '../common/PageLink';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { useCatalogue } from '../services';
import { OwnGrants } from '../stages/parts';
import { GrantPicker } from './GrantPicker';
import { GrantTemplates } from './GrantTemplates';
import { OutsideSwitches } from './outside';
import { useGrantForm } from './useGrantForm';

export function ServersTab({ agent, settings }: SavedTabProps) {
  const form = useGrantForm(agent.name);
  const lacking = useLacking('agents:manage');
  const backend = useCatalogue().backends.find(each => each.name === settings.backend);
  const { servers, error } = form;
  if (!servers) {
    return error ? (
      <Failure title="The servers cannot be read" message={error} retry={form.reload} />
    ) : (
      <Loading />
    );
  }
  return (
    <div className="timon-form timon-server">
      <Problem message={error} />
      {backend && !backend.capabilities.tools && (
        <p className="timon-notice">
          {backend.title} calls no tools. These grants are kept for another backend.
        </p>
      )}
      <section aria-label="Servers">
        <div className="timon-section-head">
          <h4>MCP servers</h4>
          <PageLink page="servers">Manage servers</PageLink>
        </div>
        <p className="timon-hint">
          {servers.length === 0
            ? 'There is no server to attach yet.'
            : (lacking ?? 'Checking a server grants its default groups. With no tool left, it is detached.')}
        </p>
        <OwnGrants />
        <ul>
          {servers.map(server => (
            <GrantPicker
              key={server.name}
              agent={agent.name}
              server={server}
              grant={form.grantOf(server)}
              lacking={lacking}
              onChange={grant => form.grant(server, grant)}
            />
          ))}
        </ul>
      </section>
      {servers.length > 0 && <GrantTemplates servers={servers} form={form} lacking={lacking} />}
      {settings.backend === 'claude' && <OutsideSwitches form={form} />}
    </div>
  );
}
