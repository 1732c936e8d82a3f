import { useEffect, useRef } from 'react';

import { duplicateAgent, setAsMain } from '../agents/actions';
import { type Choice, Chooser } from '../common/Chooser';
import type { Point } from '../common/graph/layout';
import { Menu, type MenuItem, Popover } from '../common/Popover';
import { attempt, type Services, useServices } from '../services';
import { workingOf } from '../working/working';
import { type Branch, enclosing } from './hierarchy';
import { lineObjection } from './moves';
import { placeKey } from './stored';
import { type Organisation, useShared } from './useOrganisation';

/** A new object opens it anew. */
export interface Asked {
  id: string;
  /** Within the area. */
  at: Point;
  question?: 'lead' | 'pole';
}

export function openChat(services: Services, { id }: Branch): unknown {
  const working = workingOf(services);
  const agent = services.catalogue.get().agents.find(each => each.id === id);
  const activity = working.activities.get().all.find(each => each.agent_id === id);
  return agent && services.host.openChat?.(working.chatOf({ agent, activity }));
}

/** The innermost group around it that has been dragged. */
function displaced(branch: Branch | null, organisation: Organisation): Branch | null {
  if (!branch || organisation.places[placeKey(branch)]) return branch;
  return displaced(branch.parent, organisation);
}

function itemsOf(
  branch: Branch,
  services: Services,
  organisation: Organisation,
  ask: (question: Asked['question']) => void
): MenuItem[] {
  const { host, catalogue } = services;
  const { lacking } = organisation;
  const { name, kind } = branch;
  const [project, pole] = [enclosing(branch, 'project'), enclosing(branch, 'pole')];
  const [isAgent, moved] = [kind === 'agent', displaced(branch, organisation)];
  const hasRecord = kind === 'project' && catalogue.get().projects.some(each => each.name === name);
  const edit = (target: Record<string, string>) => () => host.showPage?.('roles', target);
  const items = [
    isAgent && { label: 'Chat', run: () => openChat(services, branch) },
    isAgent && { label: 'Configure', run: () => host.editAgent?.(name) },
    isAgent && { label: 'Duplicate…', run: () => duplicateAgent(services, name), lacking },
    isAgent && { label: 'Reports to…', run: () => ask('lead'), lacking },
    project && { label: 'Move project…', run: () => ask('pole'), lacking },
    hasRecord && { label: 'Edit project', run: edit({ project: name }) },
    pole && { label: 'Edit pole', run: edit({ pole: pole.id }) },
    isAgent && { label: 'Set as main', run: () => setAsMain(services, name), lacking, disabled: branch.main },
    { label: 'Reset position', run: () => moved && organisation.place([moved]), disabled: !moved }
  ];
  return items.filter(item => typeof item === 'object');
}

function leadChoices(agent: Branch, { hierarchy, move }: Organisation): Choice[] {
  const leads = [...hierarchy.agents.values()].filter(lead => !lineObjection(agent, lead));
  return [...(agent.superior ? [null] : []), ...leads].map(lead => ({
    label: lead?.name ?? 'Nobody',
    note: lead?.role,
    choose: () => move({ kind: 'line', agent, lead })
  }));
}

function poleChoices(project: Branch, { hierarchy, move }: Organisation): Choice[] {
  return [null, ...hierarchy.all.filter(each => each.kind === 'pole')]
    .filter(pole => pole !== project.parent)
    .map(pole => ({ label: pole?.name ?? 'No pole', choose: () => move({ kind: 'pole', project, pole }) }));
}

/** The one menu of all items. Its button is never seen: it stands where the menu is wanted. */
export function NodeMenu({ asked, onAsk }: { asked: Asked; onAsk: (asked: Asked) => void }) {
  const [services, organisation] = [useServices(), useShared()];
  const anchor = useRef<HTMLDivElement>(null);
  useEffect(() => anchor.current?.querySelector('button')?.click(), [asked]);
  const branch = organisation.hierarchy.byId.get(asked.id);
  if (!branch) return null;

  const project = enclosing(branch, 'project');
  const newPole = {
    label: 'New pole…',
    choose: () => attempt(services.host, () => services.host.showPage?.('roles', { new: 'pole' }))
  };
  const [label, choices] =
    asked.question === 'pole' && project
      ? [`Move ${project.name} to`, () => [...poleChoices(project, organisation), newPole]]
      : [`${branch.name} reports to`, () => leadChoices(branch, organisation)];
  return (
    <div ref={anchor} className="timon-org-anchor" style={{ left: asked.at.x, top: asked.at.y }}>
      {asked.question ? (
        <Popover label={label} className="timon-icon-button" face={null}>
          {close => <Chooser label={label} choices={choices()} close={close} />}
        </Popover>
      ) : (
        <Menu
          label={`Menu of ${branch.name}`}
          items={itemsOf(branch, services, organisation, question => onAsk({ ...asked, question }))}
        />
      )}
    </div>
  );
}
