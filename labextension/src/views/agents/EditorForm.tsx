import { type ComponentType, type KeyboardEvent, useContext, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Button } from '../common/buttons';
import { type Loaded, useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { TabList } from '../common/TabList';
import { UnsavedContext, useUnsavedChanges } from '../common/unsaved';
import { InjectionsTab } from '../injections/InjectionsTab';
import { ServersTab } from '../servers/ServersTab';
import { attempt, useServices } from '../services';
import { SkillsTab } from '../skills/SkillsTab';
import { LlmTab } from '../vault/LlmTab';
import { HistoryTab } from './HistoryTab';
import { IdentityTab } from './IdentityTab';
import { OrchestrationTab } from './OrchestrationTab';
import { PermissionsTab } from './PermissionsTab';
import { PromptsTab } from './PromptsTab';
import { asArguments, settingsOf } from './settings';
import { PendingSavesContext, type SavedTabProps } from './tab';
import { type EditorTab, TABS } from './tabNames';
import { useDraft } from './useDraft';
import { WorkspaceTab } from './WorkspaceTab';

const VIEWS: Record<EditorTab, ComponentType<SavedTabProps>> = {
  Identity: IdentityTab,
  Orchestration: OrchestrationTab,
  LLM: LlmTab,
  Workspace: WorkspaceTab,
  Permissions: PermissionsTab,
  Skills: SkillsTab,
  MCP: ServersTab,
  Prompts: PromptsTab,
  Injections: InjectionsTab,
  History: HistoryTab
};

interface EditorFormProps {
  agent: Agent;
  prompt: Loaded<string> & { value: string };
  tab: EditorTab;
  onTab: (tab: EditorTab) => void;
  onRevert: () => void;
}

/** The tabs, and the one Save that covers them all. */
export function EditorForm({ agent, prompt, tab, onTab, onRevert }: EditorFormProps) {
  const { client, catalogue, host } = useServices();
  const unsaved = useContext(UnsavedContext);
  const draft = useDraft(settingsOf(agent, prompt.value));
  const [opened, setOpened] = useState([tab]);
  if (!opened.includes(tab)) setOpened([...opened, tab]);
  const [everSaved, setEverSaved] = useState(false);
  const lacking = useLacking('agents:manage');
  const task = useTask();
  useUnsavedChanges(draft.changed);

  const save = () => {
    if (task.busy || !draft.changed || lacking) return;
    task.run(async () => {
      const saved = Object.keys(draft.changes).length
        ? await client.call('agent.update', { name: agent.name, ...asArguments(draft.changes) })
        : agent;
      prompt.reload();
      await catalogue.refresh();
      draft.settle();
      await draft.saveTheRest(saved);
      setEverSaved(true);
    });
  };
  const revert = async () => {
    if (await unsaved.mayLeave(host)) onRevert();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  };
  const status = task.busy ? 'Saving…' : draft.changed ? 'Unsaved changes' : everSaved ? 'Saved' : '';

  return (
    <PendingSavesContext.Provider value={draft.addSave}>
      <div className="timon-view" onKeyDown={onKeyDown}>
        <div className="timon-editor-frame">
          <TabList label="Parts of the agent" tabs={TABS} chosen={tab} onChoose={onTab} />
          <div className="timon-view timon-editor-main">
            <Problem message={prompt.error} />
            {opened.map(each => {
              const View = VIEWS[each];
              return (
                <div
                  key={each}
                  className="timon-body"
                  role="tabpanel"
                  aria-label={each}
                  hidden={each !== tab}
                >
                  <View agent={agent} settings={draft.settings} change={draft.change} />
                </div>
              );
            })}
          </div>
        </div>
        <div className="timon-form-foot">
          <Problem message={draft.changed ? task.error : null} />
          <div className="timon-actions">
            <Button look="primary" disabled={!draft.changed || Boolean(lacking)} onClick={save}>
              Save
            </Button>
            <Button disabled={!draft.changed} onClick={() => attempt(host, revert)}>
              Revert
            </Button>
            <span className="timon-hint" role="status" aria-label="State of the form">
              {lacking ?? status}
            </span>
          </div>
        </div>
      </div>
    </PendingSavesContext.Provider>
  );
}
