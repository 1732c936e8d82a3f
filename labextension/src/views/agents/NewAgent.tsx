import { type FormEvent, useRef, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Button } from '../common/buttons';
import { CheckField, TextField } from '../common/Field';
import { Fold } from '../common/Fold';
import { Header } from '../common/Header';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import { useCatalogue, useServices } from '../services';
import { SkillsTab } from '../skills/SkillsTab';
import { ColumnChoice } from '../stages/ColumnChoice';
import { LlmTab } from '../vault/LlmTab';
import { bound, PermissionFields, ReportsToField, RoleAndProjectFields } from './fields';
import { NameField } from './NameField';
import { withDefaults } from './roleDefaults';
import { asArguments, blankSettings } from './settings';
import { PendingSavesContext } from './tab';
import { useDraft } from './useDraft';

/** One short form, in which only the name has to be typed. */
export function NewAgent({ onSaved, onBack }: { onSaved: (agent: Agent) => void; onBack: () => void }) {
  const { client, catalogue, host } = useServices();
  const known = useCatalogue();
  const [blank] = useState(() => {
    const installed = known.backends.filter(backend => backend.installed && !backend.forbidden);
    const backend = installed.find(candidate => candidate.capabilities.has_model) ?? installed[0];
    return blankSettings(host.currentFolder?.() ?? known.rootDir, backend?.name ?? '');
  });
  const [place, setPlace] = useState({ role: '', project: '' });
  const draft = useDraft(withDefaults({ ...blank, ...place }, known));
  if (draft.settings.role !== place.role || draft.settings.project !== place.project)
    setPlace({ role: draft.settings.role, project: draft.settings.project });
  const [name, setName] = useState('');
  // Its skills can be refused once it exists, and the next try must not find its name taken.
  const made = useRef<string>();
  const lacking = useLacking('agents:manage');
  const task = useTask();
  useUnsavedChanges(name !== '' || draft.changed);

  const create = (event: FormEvent) => {
    event.preventDefault();
    // The button stays enabled meanwhile, so that it keeps the keyboard if saving fails.
    if (task.busy) return;
    task.run(async () => {
      // All that the form shows is sent, or a role's defaults would fill what the user has emptied.
      const given = { ...asArguments(draft.settings), name, prompt: draft.changes.prompt };
      const agent = await client.call('agent.create', { ...given, exist_ok: made.current === name });
      made.current = name;
      await draft.saveTheRest(agent);
      await catalogue.refresh();
      onSaved(agent);
    });
  };
  const tab = { settings: draft.settings, change: draft.change };
  return (
    <PendingSavesContext.Provider value={draft.addSave}>
      <Header title="New agent" onBack={onBack} />
      <form className="timon-view" onSubmit={create}>
        <div className="timon-body timon-form">
          <NameField name={name} onChange={setName} current={made.current} autoFocus />
          <TextField label="Description" placeholder="Optional" {...bound(tab, 'description')} />
          <RoleAndProjectFields {...tab} />
          <TextField label="Working folder" code {...bound(tab, 'cwd')} />
          <LlmTab {...tab} />
          <TextField
            label="Prompt"
            rows={5}
            placeholder="What this agent is for, and how it should work."
            {...bound(tab, 'prompt')}
          />
          <PermissionFields {...tab} />
          <ColumnChoice project={draft.settings.project} />
          <Fold summary={<strong>Skills</strong>} keep>
            <SkillsTab {...tab} />
          </Fold>
          <Fold summary={<strong>More</strong>}>
            <div className="timon-form">
              <ReportsToField {...tab} />
              <CheckField label="Needs a repository" {...bound(tab, 'needs_repository')} />
              <CheckField label="Include my global instructions" {...bound(tab, 'global_instructions')} />
            </div>
          </Fold>
        </div>
        <div className="timon-form-foot">
          <Problem message={task.error ?? lacking} />
          <div className="timon-actions">
            <Button type="submit" look="primary" disabled={!name || Boolean(lacking)}>
              Create
            </Button>
            <Button onClick={onBack}>Cancel</Button>
          </div>
        </div>
      </form>
    </PendingSavesContext.Provider>
  );
}
