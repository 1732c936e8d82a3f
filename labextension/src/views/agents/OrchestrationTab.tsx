import { ReportsToField } from './fields';
import type { SavedTabProps } from './tab';

export function OrchestrationTab(tab: SavedTabProps) {
  return (
    <div className="timon-form">
      <ReportsToField {...tab} />
    </div>
  );
}
