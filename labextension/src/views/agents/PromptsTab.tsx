import { CheckField, TextField } from '../common/Field';
import { named } from '../common/named';
import { PageLink } from '../common/PageLink';
import { Markdown } from '../markdown/Markdown';
import { useCatalogue } from '../services';
import { StagePrompts } from '../stages/StagePrompt';
import { bound } from './fields';
import type { SavedTabProps } from './tab';

export function PromptsTab(tab: SavedTabProps) {
  const role = named(useCatalogue().roles, tab.settings.role);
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
      {role?.prompt && (
        <section className="timon-doc" aria-label="From its role">
          <div className="timon-row timon-doc-head">
            <strong className="timon-ellipsis timon-spacer">From the role {role.name}</strong>
            <PageLink page="roles" target={{ role: role.name }}>
              Open the role
            </PageLink>
          </div>
          <div className="timon-doc-text" tabIndex={0}>
            <Markdown key={role.prompt} text={role.prompt} />
          </div>
        </section>
      )}
      <StagePrompts {...tab} />
    </div>
  );
}
