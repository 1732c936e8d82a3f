import type { McpServer, ServerAttachment, ServerTool } from '../../api/generated';

/** The tools in `groups` and those in `tools`, but none in `without`. */
export type Grant = Pick<ServerAttachment, 'groups' | 'tools' | 'without'>;
export type GrantedGroup = Grant['groups'][number];

export const NOTHING: Grant = { groups: [], tools: [], without: [] };

export function covers(grant: Grant, { name, group }: ServerTool): boolean {
  return (
    !grant.without.includes(name) && (grant.tools.includes(name) || grant.groups.some(each => each === group))
  );
}

export function isEmpty(grant: Grant, { tools }: McpServer): boolean {
  return tools?.length
    ? !tools.some(tool => covers(grant, tool))
    : grant.groups.length + grant.tools.length === 0;
}

export function same(one: Grant, other: Grant): boolean {
  const spelled = ({ groups, tools, without }: Grant) =>
    JSON.stringify([groups, tools, without].map(names => [...names].sort()));
  return spelled(one) === spelled(other);
}

function unnamed(grant: Grant, tools: ServerTool[]): Grant {
  const others = (names: string[]) => names.filter(name => !tools.some(tool => tool.name === name));
  return { groups: grant.groups, tools: others(grant.tools), without: others(grant.without) };
}

export function withTool(grant: Grant, tool: ServerTool, on: boolean): Grant {
  const plain = unnamed(grant, [tool]);
  if (covers(plain, tool) === on) return plain;
  const list = on ? 'tools' : 'without';
  return { ...plain, [list]: [...plain[list], tool.name] };
}

export function withGroup(grant: Grant, group: GrantedGroup, members: ServerTool[], on: boolean): Grant {
  const groups = grant.groups.filter(each => each !== group);
  return { ...unnamed(grant, members), groups: on ? [...groups, group] : groups };
}
