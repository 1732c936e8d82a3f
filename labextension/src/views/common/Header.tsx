import type { ReactNode } from 'react';

import type { Agent, Backend } from '../../api/generated';
import { AgentName, Avatar } from './Avatar';
import { IconButton } from './buttons';

interface HeaderProps {
  title: string;
  face?: ReactNode;
  /** The agent that the title names. Its avatar and its name open its editor. */
  agent?: Agent;
  badge?: ReactNode;
  onBack?: () => void;
  children?: ReactNode;
}

export function Header({ title, face, agent, badge, onBack, children }: HeaderProps) {
  return (
    <div className="timon-header">
      {onBack && <IconButton icon="back" label="Back" onClick={onBack} />}
      {agent ? <Avatar agent={agent} /> : face}
      <h2 title={title}>{agent ? <AgentName name={agent.name} /> : title}</h2>
      {badge}
      <span className="timon-spacer" />
      {children}
    </div>
  );
}

/** A backend's title for a place that also shows the badge, which would otherwise say it twice. */
export function titleBesideBadge({ title }: Backend): string {
  return title.replace(/ \(no model\)$/, '');
}

export function NoModelBadge({ backend }: { backend: Backend | undefined }) {
  if (!backend || backend.capabilities.has_model) return null;
  return (
    <span className="timon-badge" title="It follows a script. No model reads your messages.">
      no model
    </span>
  );
}
