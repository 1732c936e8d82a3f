import { useState } from 'react';

import type { McpServer, ServerTool } from '../../api/generated';
import { Icon, LinkButton } from '../common/buttons';
import { PageLink } from '../common/PageLink';
import { covers, type Grant, type GrantedGroup, isEmpty, NOTHING, withGroup, withTool } from './grants';
import { State } from './State';
import { ToolGroups } from './ToolGroups';
import { useCheck } from './useServers';

interface PickerProps {
  server: McpServer;
  grant: Grant;
  lacking?: string;
  onChange: (grant: Grant) => void;
}

function count(grant: Grant, tools: ServerTool[]): string {
  return `${tools.filter(tool => covers(grant, tool)).length}/${tools.length}`;
}

export function GrantPicker({ agent, ...picker }: PickerProps & { agent: string }) {
  const { server, grant, lacking, onChange } = picker;

  const [open, setOpen] = useState(false);
  const attached = !isEmpty(grant, server);
  const { busy } = useCheck(server, (attached || open) && !lacking, agent);
  const attach = (on: boolean) => {
    const next = on ? { ...NOTHING, groups: server.default_groups } : NOTHING;
    // Its default groups may hold no tool, and then the user has to pick.
    if (on && isEmpty(next, server)) setOpen(true);
    onChange(next);
  };
  const failing = server.state === 'down' || server.state === 'needs_sign_in';
  return (
    <li className="timon-server-row" aria-label={server.name}>
      <div className="timon-actions">
        <Check label={server.name} on={attached} lacking={lacking} onChange={attach} />
        <State state={server.state} checking={busy} />
        <span className="timon-spacer" />
        <LinkButton aria-expanded={open} onClick={() => setOpen(!open)}>
          {server.tools ? `${count(grant, server.tools)} tools` : 'Tools'}
          <Icon name={open ? 'caretDown' : 'caretRight'} />
        </LinkButton>
      </div>
      <p className="timon-hint">{server.description}</p>
      {attached && failing && (
        <p className="timon-hint">
          Missions run without it, and get its tools once it answers.{' '}
          <PageLink page="servers" target={{ server: server.name }}>
            {server.state === 'down' ? 'See why' : 'Sign in'}
          </PageLink>
        </p>
      )}
      {open && <Tools {...picker} />}
    </li>
  );
}

function Tools({ server, grant, lacking, onChange }: PickerProps) {
  const groupCheck = (group: GrantedGroup, label: string, members: ServerTool[]) => {
    const granted = members.filter(tool => covers(grant, tool)).length;
    return (
      <Check
        key={group}
        label={label}
        on={members.length ? granted === members.length : grant.groups.includes(group)}
        mixed={granted > 0 && granted < members.length}
        lacking={lacking}
        onChange={on => onChange(withGroup(grant, group, members, on))}
      />
    );
  };
  return (
    <>
      {!server.tools &&
        (['read', 'write'] as const).map(group => groupCheck(group, `Its ${group} tools`, []))}
      <ToolGroups
        tools={server.tools}
        heading={({ group, label }, members) => {
          const counted = `${label} ${count(grant, members)}`;
          return group === 'by_name' ? counted : groupCheck(group, counted, members);
        }}
        row={tool => (
          <Check
            label={tool.name}
            on={covers(grant, tool)}
            lacking={lacking}
            onChange={on => onChange(withTool(grant, tool, on))}
          />
        )}
      />
    </>
  );
}

function Check(props: {
  label: string;
  on: boolean;
  mixed?: boolean;
  lacking?: string;
  onChange: (on: boolean) => void;
}) {
  return (
    <label className="timon-check" title={props.lacking}>
      <input
        type="checkbox"
        ref={box => {
          if (box) box.indeterminate = props.mixed ?? false;
        }}
        disabled={!!props.lacking}
        checked={props.on}
        onChange={event => props.onChange(event.target.checked)}
      />
      {props.label}
    </label>
  );
}
