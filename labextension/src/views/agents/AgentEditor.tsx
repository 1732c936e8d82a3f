import { type ReactNode, useCallback, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Header, NoModelBadge } from '../common/Header';
import { useKept, useLive } from '../common/hooks';
import { Failure, Loading } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { SYSTEM_PROMPT } from './Docs';
import { EditorForm } from './EditorForm';
import { type EditorTab, tabNamed } from './tabNames';

interface AgentEditorProps {
  name: string;
  tab?: string;
  onTab: (tab: EditorTab) => void;
  onBack?: () => void;
  /** What the place that holds the editor adds to its header. */
  children?: ReactNode;
}

export function AgentEditor({ name, tab, onTab, onBack, children }: AgentEditorProps) {
  const { agents, backends } = useCatalogue();
  const agent = agents.find(candidate => candidate.name === name);
  const backend = backends.find(candidate => candidate.name === agent?.backend);
  return (
    <div className="timon-view timon-editor">
      <Header title={name} badge={<NoModelBadge backend={backend} />} onBack={onBack}>
        {children}
      </Header>
      {agent ? (
        <WithPrompt key={agent.id} agent={agent} tab={tabNamed(tab)} onTab={onTab} />
      ) : (
        <Failure
          title="No such agent"
          message={`There is no agent named ${name}. It may have been deleted.`}
        />
      )}
    </div>
  );
}

function WithPrompt(props: { agent: Agent; tab: EditorTab; onTab: (tab: EditorTab) => void }) {
  const { client } = useServices();
  const { name } = props.agent;
  // Goes up to start again from what is saved.
  const [round, setRound] = useState(0);
  const prompt = useLive(
    useCallback(() => client.call('agent.doc.get', { agent: name, file: SYSTEM_PROMPT }), [client, name]),
    'docs',
    'agents'
  );
  // The form stays usable without the prompt, since saving a new one is how a lost file is repaired.
  const value = useKept(prompt.error ? '' : prompt.value?.text);
  if (value === undefined) return <Loading />;
  return (
    <EditorForm key={round} {...props} prompt={{ ...prompt, value }} onRevert={() => setRound(round + 1)} />
  );
}
