import { CheckField, TextField } from '../common/Field';
import { bound } from './fields';
import type { SavedTabProps } from './tab';

export function PromptsTab(tab: SavedTabProps) {
  return (
    <div className="timon-form">
      <TextField
        label="Prompt"
        rows={14}
        code
        hint="What this agent is for, and how it should work. It is kept as `system-prompt.md`, and new conversations get it."
        {...bound(tab, 'prompt')}
      />
      <CheckField label="Include my global instructions" {...bound(tab, 'global_instructions')} />
    </div>
  );
}
