import type { SavedTabProps } from './tab';

export function HistoryTab({ agent }: SavedTabProps) {
  return (
    <p className="timon-hint">
      Created by {agent.owner} on {new Date(agent.created_at).toLocaleString()}.
    </p>
  );
}
