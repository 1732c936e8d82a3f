import type { McpServer, OutsideServer, ServerTool } from '../../api/generated';

export const PRIVILEGED = 'agents:privileged-config';
export type Group = ServerTool['group'];

export const GROUPS: { group: Group; label: string; meaning: string }[] = [
  { group: 'read', label: 'Read', meaning: 'Never asked about, and allowed in plan mode.' },
  { group: 'write', label: 'Write', meaning: 'The agent’s permission mode decides each call.' },
  { group: 'by_name', label: 'By name only', meaning: 'As write, but granted one at a time.' }
];

export const STATES: Record<McpServer['state'], string> = {
  unchecked: 'not checked',
  up: 'up',
  down: 'down',
  needs_sign_in: 'needs sign-in'
};

export const ORIGINS: Record<OutsideServer['origin'], string> = {
  account: 'account connector',
  user: 'user settings',
  local: 'your settings for this folder',
  project: 'the project’s .mcp.json'
};

export function addressOf(server: McpServer): string {
  return server.url ?? server.command.join(' ');
}
