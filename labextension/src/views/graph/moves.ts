/** What a drop or a menu's choice means, and doing it. */
import { counted } from '../common/format';
import type { Services } from '../services';
import { above, type Branch, enclosing, groupOf, hierarchyOf } from './hierarchy';

export type Move =
  | { kind: 'line'; agent: Branch; lead: Branch | null }
  | { kind: 'pole'; project: Branch; pole: Branch | null }
  | { kind: 'place'; group: Branch }
  | { kind: 'refused'; why: string };

export const NO_LEAD = 'no-lead';
export const NO_POLE = 'no-pole';
export type DropTarget = Branch | typeof NO_LEAD | typeof NO_POLE | null;

export interface Done {
  text: string;
  /** The ID of what was moved. */
  subject: string;
  undo: () => unknown;
}

const NAMED = 3;

export function listed(names: string[], most = NAMED): string {
  const shown =
    names.length > most + 1 ? [...names.slice(0, most), counted(names.length - most, 'other')] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}

export function lineObjection(agent: Branch, lead: Branch): string | null {
  if (lead.id === agent.id) return `${agent.name} cannot report to itself.`;
  if (lead.id === agent.superior?.id) return `${agent.name} reports to ${lead.name} already.`;
  const below = above(lead, 'superior').some(each => each.id === agent.id);
  return below ? `${lead.name} is below ${agent.name}: the line would be a loop.` : null;
}

/** `hasPlaces` is false in the tree. Null is a drop that does nothing. */
export function meaningOf(dragged: Branch, target: DropTarget, hasPlaces: boolean): Move | null {
  const group = groupOf(dragged);
  if (target === NO_LEAD) return { kind: 'line', agent: dragged, lead: null };
  if (target === NO_POLE) return group && { kind: 'pole', project: group, pole: null };
  if (dragged.kind === 'agent' && target?.kind === 'agent' && target.id !== dragged.id) {
    const why = lineObjection(dragged, target);
    return why ? { kind: 'refused', why } : { kind: 'line', agent: dragged, lead: target };
  }
  const pole = target && enclosing(target, 'pole');
  if (group?.kind === 'project' && pole && pole.id !== group.parent_id)
    return { kind: 'pole', project: group, pole };
  return group && hasPlaces ? { kind: 'place', group } : null;
}

export function describe(move: Move): string {
  switch (move.kind) {
    case 'line':
      return `Report to ${move.lead?.name ?? 'nobody'}`;
    case 'pole':
      return `Move ${move.project.name} ${move.pole ? `into ${move.pole.name}` : 'out of its pole'}`;
    case 'place':
      return 'Put it here';
    case 'refused':
      return move.why;
  }
}

/** Goes by ID, since there may have been a rename. It never overwrites what someone has changed since. */
async function namesForUndo(
  { client }: Services,
  moved: Branch,
  link: 'parent' | 'superior',
  to: Branch | null
): Promise<[string, string]> {
  const { byId } = hierarchyOf(await client.call('agent.tree', {}));
  const [now, from] = [byId.get(moved.id), moved[link]];
  const back = from && byId.get(from.id);
  if (!now || back === undefined) throw new Error(`${(now && from ? from : moved).name} has been deleted.`);
  if (now[link]?.id !== to?.id)
    throw new Error(`${now.name} has been moved again since, so it stays where it is.`);
  return [now.name, back?.name ?? ''];
}

export async function changeLine(services: Services, agent: Branch, lead: Branch | null): Promise<Done> {
  const { call } = services.client;
  const { name } = agent;
  const givers = async () => (await call('agent.orchestration.get', { agent: name })).orchestrated_by;
  const before = await givers();
  const { project } = await call('agent.update', { name, reports_to: lead?.name ?? '' });
  const after = await givers();
  const gained = after.filter(each => !before.includes(each));
  const lost = before.filter(each => !after.includes(each));
  const stays = lead && project && enclosing(lead, 'project')?.name.toLowerCase() !== project.toLowerCase();
  const sentences = [
    `${name} now reports to ${lead?.name ?? 'nobody'}${stays ? `, and stays in ${project}` : ''}.`,
    gained.length > 0 && `${listed(gained)} may now hand it work.`,
    lost.length > 0 && `${listed(lost)} no longer may${gained.length ? '' : ' hand it work'}.`,
    lead && !after.includes(lead.name) && `${lead.name} may not hand it work: its hand-set list decides.`
  ];
  return {
    text: sentences.filter(Boolean).join(' '),
    subject: agent.id,
    async undo() {
      const [name, reports_to] = await namesForUndo(services, agent, 'superior', lead);
      await call('agent.update', { name, reports_to });
    }
  };
}

export async function changePole(services: Services, project: Branch, pole: Branch | null): Promise<Done> {
  const { call } = services.client;
  await call('project.move', { project: project.name, pole: pole?.name });
  return {
    text: `${project.name} is now in ${pole ? `the pole ${pole.name}` : 'no pole'}.`,
    subject: project.id,
    async undo() {
      const [name, back] = await namesForUndo(services, project, 'parent', pole);
      await call('project.move', { project: name, pole: back });
    }
  };
}
