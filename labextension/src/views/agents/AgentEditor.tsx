import { useCallback, useEffect, useState } from 'react';

import type { Agent } from '../../api/generated';
import { AgentFace } from '../common/Avatar';
import { Header, NoModelBadge } from '../common/Header';
import { useLive } from '../common/hooks';
import { OriginBadge } from '../common/OriginBadge';
import { Menu, type MenuItem } from '../common/Popover';
import { useLacking } from '../common/rights';
import { Failure, Loading } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { agentActions } from './actions';
import { SYSTEM_PROMPT } from './Docs';
import { EditorForm } from './EditorForm';
import { type EditorTab, tabNamed } from './tabNames';
import { useDocText } from './useDocText';

interface AgentEditorProps {
  name: string;
  tab?: string;
  onTab: (tab: EditorTab) => void;
  onBack?: () => void;
  onDeleted: () => void;
  /** What the place that holds the editor adds to its menu. */
  menu?: MenuItem[];
}

export function AgentEditor({ name, tab, onTab, onBack, onDeleted, menu = [] }: AgentEditorProps) {
  const services = useServices();
  const lacking = useLacking('agents:manage');
  const { agents, backends } = useCatalogue();
  const agent = agents.find(candidate => candidate.name === name);
  const backend = backends.find(candidate => candidate.name === agent?.backend);
  return (
    <div className="timon-view timon-editor">
      <Header
        title={name}
        face={agent && <AgentFace agent={agent} />}
        badge={
          <>
            <OriginBadge of={agent} />
            <NoModelBadge backend={backend} />
          </>
        }
        onBack={onBack}
      >
        {agent && (
          <Menu
            label="More agent actions"
            items={[...menu, ...agentActions(services, name, lacking, onDeleted)]}
          />
        )}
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
  const { reload } = prompt;
  // Reading one doc makes the daemon notice and announce all that were saved from another program.
  useEffect(() => {
    window.addEventListener('focus', reload);
    return () => window.removeEventListener('focus', reload);
  }, [reload]);
  const [text, remember] = useDocText(prompt.value);
  if (text === undefined && !prompt.error) return <Loading />;
  // The form stays usable without the prompt, since saving a new one is how a lost file is repaired.
  return (
    <EditorForm
      key={round}
      {...props}
      prompt={{ text: text ?? '', error: prompt.error, remember }}
      onRevert={() => setRound(round + 1)}
    />
  );
}
