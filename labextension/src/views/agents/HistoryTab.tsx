import { DocVersions } from './DocVersions';
import { SettingsHistory } from './SettingsHistory';
import type { SavedTabProps } from './tab';

export function HistoryTab({ agent }: SavedTabProps) {
  return (
    <div className="timon-form timon-history-tab">
      <DocVersions agent={agent.name} />
      <SettingsHistory agent={agent.name} />
    </div>
  );
}
