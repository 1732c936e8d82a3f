import { type KeyboardEvent, useCallback, useContext } from 'react';

import type { Agent } from '../../api/generated';
import { IconButton } from '../common/buttons';
import { Header, NoModelBadge } from '../common/Header';
import { useLoaded } from '../common/hooks';
import { Failure, Loading, Problem } from '../common/states';
import { UnsavedContext } from '../common/unsaved';
import { useCatalogue, useServices } from '../services';
import { AgentForm } from './AgentForm';
import { Docs, SYSTEM_PROMPT } from './Docs';
import { Permissions } from './Permissions';
import { blankSettings, settingsOf } from './settings';

const TABS = ['Settings', 'Docs', 'Permissions'] as const;

export type EditorTab = (typeof TABS)[number];

interface EditorProps {
  onSaved: (agent: Agent) => void;
  onBack: () => void;
}

export function NewAgent({ onSaved, onBack }: EditorProps) {
  const { host } = useServices();
  const { backends, rootDir } = useCatalogue();
  const installed = backends.filter(backend => backend.installed);
  const backend = installed.find(candidate => candidate.capabilities.has_model) ?? installed[0];
  const initial = blankSettings(host.currentFolder?.() ?? rootDir, backend?.name ?? '');
  return (
    <div className="timon-view">
      <Header title="New agent" onBack={onBack} />
      <AgentForm initial={initial} onSaved={onSaved} onCancel={onBack} />
    </div>
  );
}

interface AgentEditorProps extends EditorProps {
  name: string;
  tab?: EditorTab;
  onTab: (tab: EditorTab) => void;
  onDelete: () => void;
}

export function AgentEditor({ name, tab = 'Settings', onTab, onDelete, ...props }: AgentEditorProps) {
  const { host } = useServices();
  const { agents, backends } = useCatalogue();
  const unsaved = useContext(UnsavedContext);
  const agent = agents.find(candidate => candidate.name === name);
  const backend = backends.find(candidate => candidate.name === agent?.backend);

  const switchTo = async (next: EditorTab) => {
    if (next !== tab && (await unsaved.mayLeave(host))) onTab(next);
  };
  return (
    <div className="timon-view">
      <Header title={name} badge={<NoModelBadge backend={backend} />} onBack={props.onBack}>
        {agent && <IconButton icon="remove" label="Delete this agent" onClick={onDelete} />}
      </Header>
      {agent ? (
        <>
          <div className="timon-tabs" role="tablist" onKeyDown={moveAlongTabs}>
            {TABS.map(each => (
              <button
                key={each}
                type="button"
                role="tab"
                aria-selected={each === tab}
                onClick={() => void switchTo(each)}
              >
                {each}
              </button>
            ))}
          </div>
          <div className="timon-view" role="tabpanel" aria-label={tab}>
            {tab === 'Settings' && <SettingsTab agent={agent} {...props} />}
            {tab === 'Docs' && <Docs agent={name} />}
            {tab === 'Permissions' && <Permissions agent={name} />}
          </div>
        </>
      ) : (
        <Failure
          title="No such agent"
          message={`There is no agent named ${name}. It may have been deleted.`}
        />
      )}
    </div>
  );
}

function moveAlongTabs({ key, target }: KeyboardEvent): void {
  const { nextElementSibling, previousElementSibling } = target as Element;
  const neighbour = { ArrowRight: nextElementSibling, ArrowLeft: previousElementSibling }[key];
  if (neighbour instanceof HTMLElement) neighbour.focus();
}

function SettingsTab({ agent, onSaved, onBack }: EditorProps & { agent: Agent }) {
  const { client } = useServices();
  const { name } = agent;
  const prompt = useLoaded(
    useCallback(() => client.call('agent.doc.get', { agent: name, file: SYSTEM_PROMPT }), [client, name])
  );
  if (!prompt.value && !prompt.error) return <Loading />;
  // The form stays usable without the prompt, since saving a new one is how a lost file is repaired.
  return (
    <>
      <Problem message={prompt.error} />
      <AgentForm
        agent={agent}
        initial={settingsOf(agent, prompt.value?.text ?? '')}
        onSaved={onSaved}
        onCancel={onBack}
      />
    </>
  );
}
