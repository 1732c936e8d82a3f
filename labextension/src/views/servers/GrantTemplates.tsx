import { useCallback, useState } from 'react';

import type { GrantTemplate, McpServer } from '../../api/generated';
import { Button, IconButton } from '../common/buttons';
import { useLive, useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';
import { isEmpty, NOTHING } from './grants';
import type { GrantForm } from './useGrantForm';

export function GrantTemplates(props: { servers: McpServer[]; form: GrantForm; lacking?: string }) {
  const { servers, form, lacking } = props;
  const { client, host } = useServices();
  const { run, busy, error } = useTask();
  const [name, setName] = useState('');
  const templates = useLive(
    useCallback(() => client.call('server.template.list', {}), [client]),
    'servers'
  );
  const attached = servers.filter(server => !isEmpty(form.grantOf(server), server));
  const ready = Boolean(name.trim()) && attached.length > 0 && !busy && !lacking;
  const save = async () => {
    const taken = templates.value?.find(each => each.name.toLowerCase() === name.trim().toLowerCase());
    const replacing = {
      title: `Replace ${name}?`,
      body: 'A template has this name already.',
      action: 'Replace'
    };
    if (taken && !(await host.confirm(replacing))) return;
    const grants = attached.map(server => {
      const { groups, tools, without } = form.grantOf(server);
      return { server: server.name, groups, tools, without };
    });
    await client.call('server.template.save', { name, grants });
    setName('');
  };
  const apply = ({ grants }: GrantTemplate) => {
    for (const server of servers) {
      const grant = grants.find(each => each.server === server.name);
      if (grant) form.grant(server, { ...NOTHING, ...grant });
    }
  };
  const remove = async ({ name }: GrantTemplate) => {
    const body = 'Agents keep what it gave them.';
    if (await host.confirm({ title: `Delete the template ${name}?`, body, action: 'Delete' })) {
      await client.call('server.template.delete', { name });
    }
  };
  return (
    <section aria-label="Grant templates">
      <h4>Templates</h4>
      <ul>
        {templates.value?.map(template => (
          <li key={template.name} className="timon-server-row timon-server-template">
            <span>
              {template.name}{' '}
              <span className="timon-hint">{template.grants.map(each => each.server).join(', ')}</span>
            </span>
            <Button
              aria-label={`Apply ${template.name}`}
              disabled={!!lacking}
              title={lacking}
              onClick={() => apply(template)}
            >
              Apply
            </Button>
            <IconButton
              icon="remove"
              label={`Delete ${template.name}`}
              disabled={!!lacking}
              onClick={() => run(() => remove(template))}
            />
          </li>
        ))}
      </ul>
      <div className="timon-server-template">
        <input
          aria-label="Name of the new template"
          placeholder="Name these grants, to reuse them"
          value={name}
          onChange={event => setName(event.target.value)}
          onKeyDown={event => event.key === 'Enter' && ready && run(save)}
        />
        <Button disabled={!ready} title={lacking} onClick={() => run(save)}>
          Save template
        </Button>
      </div>
      <Problem message={error ?? templates.error} />
    </section>
  );
}
