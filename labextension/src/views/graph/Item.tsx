import { createContext, type CSSProperties, useContext, useEffect, useRef } from 'react';

import type { Agent } from '../../api/generated';
import { AgentFace } from '../common/Avatar';
import { Icon, IconButton } from '../common/buttons';
import { Spinner } from '../common/states';
import { ACTIVITIES, type Activity } from './activity';
import { type Branch, isOpen } from './hierarchy';
import { useShared } from './useOrganisation';

/** What the items show beyond the organisation, and what they ask of the page. */
export interface Surface {
  agents: Map<string, Agent>;
  own: Map<string, Activity>;
  below: Map<string, Activity>;
  /** The names of those that the selected agent may hand work to. */
  reached: Set<string>;
  /** The one stop for the Tab key. */
  stop: Branch | undefined;
  openMenu: (branch: Branch, at: Element) => void;
  reveal: (branch: Branch, element: HTMLElement) => void;
}

export const SurfaceContext = createContext<Surface | null>(null);

export function colourOf({ colour }: Branch): CSSProperties {
  return { '--timon-pole': colour ?? undefined } as CSSProperties;
}

/** A line is spelt out where the place does not show it. */
function caption(branch: Branch): string {
  const { kind, lead, role, main, parent, superior, teams } = branch;
  if (kind !== 'agent') return kind === 'pole' && lead ? `led by ${lead}` : kind;
  const line = superior !== (parent?.kind === 'agent' ? parent : null) && `↑ ${superior?.name ?? 'nobody'}`;
  return [main ? 'main' : role, line, ...teams.map(name => `#${name}`)].filter(Boolean).join(' · ');
}

function description({ kind, role, main, reports_to, teams }: Branch): string {
  if (kind !== 'agent') return '';
  const facts = [main ? 'main orchestrator' : role, `reports to ${reports_to ?? 'nobody'}`];
  return [...facts, ...teams.map(name => `team ${name}`)].filter(Boolean).join(', ');
}

/** An agent's card or a group's heading in the graph, and a row in the tree. */
export function Item({ branch, row = false }: { branch: Branch; row?: boolean }) {
  const { folds, selected, arriving, arrived, fold, goTo } = useShared();
  const surface = useContext(SurfaceContext);
  const element = useRef<HTMLDivElement>(null);
  const { id, kind, name, children, agentsBelow } = branch;
  useEffect(() => {
    if (arriving?.id !== id || !element.current) return;
    if (arriving.focus) element.current.focus({ preventScroll: true });
    surface?.reveal(branch, element.current);
    arrived();
  });
  if (!surface) return null;

  const [agent, open] = [surface.agents.get(id), isOpen(branch, folds)];
  const [own, hidden] = [surface.own.get(id), open ? undefined : surface.below.get(id)];
  const notes = [
    description(branch),
    own && ACTIVITIES[own],
    hidden && `a hidden agent is ${ACTIVITIES[hidden]}`
  ];
  const toggle = () => {
    fold([branch], !open);
    goTo(id);
  };
  return (
    <div
      ref={element}
      className="timon-org-item nopan"
      role={row ? 'treeitem' : 'group'}
      // A row is named by its words.
      aria-label={row ? undefined : kind === 'agent' ? name : `${kind} ${name}`}
      aria-level={row ? branch.depth + 1 : undefined}
      aria-expanded={row && children.length ? open : undefined}
      aria-selected={row ? branch === selected : undefined}
      title={[name, notes.filter(Boolean).join(', ')].join('\n').trim()}
      tabIndex={branch === surface.stop ? 0 : -1}
      style={{ ...colourOf(branch), '--timon-depth': branch.depth } as CSSProperties}
      data-node={id}
      data-drop={id}
      data-kind={kind}
      data-selected={branch === selected}
      data-reached={kind === 'agent' && surface.reached.has(name)}
      data-activity={own === 'waiting' ? own : (hidden ?? own)}
    >
      {agent && <AgentFace agent={agent} />}
      <span className="timon-org-words">
        <strong className="timon-ellipsis">{name}</strong>
        <small className="timon-ellipsis">{caption(branch)}</small>
      </span>
      {own === 'working' && <Spinner />}
      {own === 'waiting' && <Icon name="people" />}
      <IconButton
        icon="ellipses"
        label={`Actions for ${name}`}
        tabIndex={-1}
        onClick={event => surface.openMenu(branch, event.currentTarget)}
      />
      {children.length > 0 && (
        <button
          type="button"
          className="timon-org-fold"
          tabIndex={-1}
          aria-label={`${open ? 'Fold' : 'Unfold'} ${name}`}
          aria-expanded={open}
          data-activity={hidden}
          onClick={toggle}
        >
          {open ? <Icon name="caretDown" /> : `+${agentsBelow || children.length}`}
        </button>
      )}
    </div>
  );
}
