import { TextField } from '../common/Field';
import { Docs } from './Docs';
import { bound, RoleAndProjectFields } from './fields';
import type { SavedTabProps } from './tab';

export function IdentityTab(tab: SavedTabProps) {
  return (
    <div className="timon-form">
      <TextField label="Description" placeholder="Optional" {...bound(tab, 'description')} />
      <RoleAndProjectFields {...tab} />
      <Docs {...tab} />
    </div>
  );
}
