import type { TreeNode } from '../../api/generated';

/** A pole, a project or an agent, with its neighbours. */
export interface Branch extends TreeNode {
  parent: Branch | null;
  children: Branch[];
  /** The agent that it reports to. */
  superior: Branch | null;
  /** How many agents are below it, at any depth. */
  agentsBelow: number;
}

export interface Hierarchy {
  /** Each is followed by all that are below it. */
  all: Branch[];
  byId: Map<string, Branch>;
  /** By name. */
  agents: Map<string, Branch>;
}

/** Whether each is open, where the user has said so. */
export type Folds = Partial<Record<string, boolean>>;

export function hierarchyOf(nodes: TreeNode[]): Hierarchy {
  const all = nodes.map((node): Branch => ({
    ...node,
    parent: null,
    children: [],
    superior: null,
    agentsBelow: 0
  }));
  const byId = new Map(all.map(branch => [branch.id, branch]));
  const agents = new Map(all.filter(({ kind }) => kind === 'agent').map(agent => [agent.name, agent]));
  for (const branch of all) {
    branch.parent = byId.get(branch.parent_id ?? '') ?? null;
    branch.superior = agents.get(branch.reports_to ?? '') ?? null;
    branch.parent?.children.push(branch);
  }
  for (const { parent, kind, agentsBelow } of all.toReversed())
    if (parent) parent.agentsBelow += agentsBelow + Number(kind === 'agent');
  return { all, byId, agents };
}

/** Nearest first. */
export function above(branch: Branch, link: 'parent' | 'superior' = 'parent'): Branch[] {
  const found = [];
  for (let next = branch[link]; next; next = next[link]) found.push(next);
  return found;
}

export function enclosing(branch: Branch, kind: Branch['kind']): Branch | undefined {
  return [branch, ...above(branch)].find(each => each.kind === kind);
}

/** What moves when it is dragged: itself, or the project that it tops. An agent under another has none. */
export function groupOf(branch: Branch): Branch | null {
  if (branch.parent?.kind === 'agent') return null;
  return branch.parent?.kind === 'project' ? branch.parent : branch;
}

export function isOpen(branch: Branch, folds: Folds): boolean {
  return folds[branch.id] ?? branch.kind !== 'agent';
}

export function visible({ all }: Hierarchy, folds: Folds): Branch[] {
  const shown = new Set<Branch>();
  for (const branch of all)
    if (!branch.parent || (shown.has(branch.parent) && isOpen(branch.parent, folds))) shown.add(branch);
  return [...shown];
}
