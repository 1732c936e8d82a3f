import { type ComponentType, useContext, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { useEdits } from '../common/edits';
import { useTask } from '../common/hooks';
import { savedByKey } from '../common/keys';
import { overtakenWarning, useOvertaken } from '../common/overtaken';
import { Changeable, ReadOnlyContext } from '../common/readOnly';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { TabList } from '../common/TabList';
import { UnsavedContext, useUnsavedChanges } from '../common/unsaved';
import { InjectionsTab } from '../injections/InjectionsTab';
import { ServersTab } from '../servers/ServersTab';
import { attempt, useServices } from '../services';
import { SkillsTab } from '../skills/SkillsTab';
import { StageFormProvider } from '../stages/form';
import { StagesTab } from '../stages/StagesTab';
import { LlmTab } from '../vault/LlmTab';
import { duplicateAgent, OF_THE_LIBRARY, saveName } from './actions';
import { SYSTEM_PROMPT } from './Docs';
import { HistoryTab } from './HistoryTab';
import { IdentityTab } from './IdentityTab';
import { OrchestrationTab } from './OrchestrationTab';
import { PermissionsTab } from './PermissionsTab';
import { PromptsTab } from './PromptsTab';
import { Readiness } from './Readiness';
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
  // The library brings no grants: they are each user's own.
  MCP: tab => (
    <Changeable>
      <ServersTab {...tab} />
    </Changeable>
  ),
  Stages: StagesTab,
  Prompts: PromptsTab,
  Injections: InjectionsTab,
  History: HistoryTab
};

const PROFILES = ['profile', 'fallback_profile'];

interface EditorFormProps {
  agent: Agent;
  prompt: { text: string; error?: string; remember: (saved: string) => void };
  tab: EditorTab;
  onTab: (tab: EditorTab) => void;
  onRevert: () => void;
}

/** The tabs, and the one Save that covers them all. */
export function EditorForm({ agent, prompt, tab, onTab, onRevert }: EditorFormProps) {
  const services = useServices();
  const { client, catalogue, host } = services;
  const unsaved = useContext(UnsavedContext);
  const draft = useDraft(settingsOf(agent, prompt.text));
  const naming = useEdits({ name: agent.name });
  const changed = draft.changed || naming.changed;
  const [opened, setOpened] = useState([tab]);
  if (!opened.includes(tab)) setOpened([...opened, tab]);
  const [everSaved, setEverSaved] = useState(false);
  const [mayNotManage, mayNotChoose] = [useLacking('agents:manage'), useLacking('agents:profile')];
  const edited = Object.keys({ ...draft.changes, ...naming.changes });
  const onlyProfiles = edited.length > 0 && edited.every(key => PROFILES.includes(key));
  const lacking = onlyProfiles && !mayNotChoose ? undefined : mayNotManage;
  const leeway = lacking && !mayNotChoose && ' You may change its profile, on the LLM tab.';
  const task = useTask();
  useUnsavedChanges(changed);
  const { overtaken, rebase } = useOvertaken(prompt.text, draft.settings.prompt);

  const save = () => {
    if (task.busy || !changed || lacking) return;
    task.run(async () => {
      const saved = Object.keys(draft.changes).length
        ? await client.call('agent.update', { name: agent.name, ...asArguments(draft.changes) })
        : agent;
      if (draft.changes.prompt !== undefined) {
        prompt.remember(draft.changes.prompt);
        rebase(draft.changes.prompt);
      }
      await catalogue.refresh();
      draft.settle();
      await draft.saveTheRest(saved);
      // Last, since it is refused while a mission runs, and the rest need not wait for that.
      if (naming.changed) {
        await saveName(services, agent.name, naming.values.name);
        await catalogue.refresh();
        naming.settle();
      }
      setEverSaved(true);
    });
  };
  const revert = async () => {
    if (await unsaved.mayLeave(host)) onRevert();
  };

  const status = task.busy ? 'Saving…' : changed ? 'Unsaved changes' : everSaved ? 'Saved' : '';

  return (
    <PendingSavesContext.Provider value={draft.addSave}>
      <div className="timon-view" {...savedByKey(save)}>
        <div className="timon-editor-frame">
          <TabList label="Parts of the agent" tabs={TABS} chosen={tab} onChoose={onTab} />
          <div className="timon-view timon-editor-main">
            <Readiness agent={agent} />
            <Problem message={prompt.error} />
            {agent.library && <LibraryNote name={agent.name} />}
            <ReadOnlyContext.Provider value={agent.library ? OF_THE_LIBRARY : mayNotManage}>
              <StageFormProvider agent={agent}>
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
                      <View
                        agent={agent}
                        settings={draft.settings}
                        change={draft.change}
                        name={naming.values.name}
                        onName={naming.bound('name').onChange}
                      />
                    </div>
                  );
                })}
              </StageFormProvider>
            </ReadOnlyContext.Provider>
          </div>
        </div>
        <div className="timon-form-foot">
          <Problem message={overtaken && !task.busy ? overtakenWarning(SYSTEM_PROMPT) : null} />
          <Problem message={changed ? task.error : null} />
          <div className="timon-actions">
            <Button look="primary" title={lacking} disabled={!changed || Boolean(lacking)} onClick={save}>
              Save
            </Button>
            <Button disabled={!changed} onClick={() => attempt(host, revert)}>
              Revert
            </Button>
            <span className="timon-hint" role="status" aria-label="State of the form">
              {lacking && !(everSaved && !changed) ? lacking + (leeway || '') : status}
            </span>
          </div>
        </div>
      </div>
    </PendingSavesContext.Provider>
  );
}

function LibraryNote({ name }: { name: string }) {
  const services = useServices();
  return (
    <p className="timon-ready">
      From the operator’s library. You choose only its working folder, profiles and MCP servers.{' '}
      <LinkButton
        needs="agents:manage"
        onClick={() => attempt(services.host, () => duplicateAgent(services, name))}
      >
        Duplicate it…
      </LinkButton>
    </p>
  );
}
