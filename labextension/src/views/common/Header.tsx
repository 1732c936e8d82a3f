import type { ReactNode } from 'react';

import type { Backend } from '../../api/generated';
import { IconButton } from './buttons';

interface HeaderProps {
  title: string;
  badge?: ReactNode;
  onBack?: () => void;
  children?: ReactNode;
}

export function Header({ title, badge, onBack, children }: HeaderProps) {
  return (
    <div className="timon-header">
      {onBack && <IconButton icon="back" label="Back" onClick={onBack} />}
      <h2 title={title}>{title}</h2>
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
