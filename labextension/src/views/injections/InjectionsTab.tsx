import { useEffect, useRef, useState } from 'react';

import { SYSTEM_PROMPT } from '../agents/Docs';
import { asArguments } from '../agents/settings';
import type { TabProps } from '../agents/tab';
import { Changeable } from '../common/readOnly';
import { StageChoice } from '../stages/parts';
import { ItemList } from './ItemList';
import { type AgentArguments, useInjections } from './usePrompt';

/** The tab stays mounted while the other tabs are typed in. */
const TYPING_MS = 300;

function useSettled<T>(value: T): T {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(JSON.parse(text) as T), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

export function InjectionsTab({ agent, settings }: TabProps) {
  const element = useRef<HTMLDivElement>(null);
  const { cwd, backend, profile, role, project, prompt, global_instructions, skill_delivery, memory_scope } =
    settings;
  const [stage, setStage] = useState('');
  const subject = useSettled<AgentArguments>({
    agent: agent?.name ?? 'the new agent',
    unsaved: !agent,
    stage: stage || undefined,
    // An empty box on a new agent stands for the default prompt.
    prompt: prompt.trim() ? prompt : undefined,
    denied_tools: asArguments(settings).denied_tools,
    large_reads: settings.large_reads,
    large_read_kb: settings.large_read_kb,
    ...{ cwd, backend, profile, role, project, global_instructions, skill_delivery, memory_scope }
  });
  const loaded = useInjections(subject, element);
  const held = { name: SYSTEM_PROMPT, text: prompt };
  return (
    <div ref={element} className="timon-view">
      <ItemList loaded={loaded} agent={agent?.name} held={held} takesInstructions={global_instructions}>
        {agent && (
          <Changeable>
            <StageChoice agent={agent} value={stage} onChange={setStage} />
          </Changeable>
        )}
        <p className="timon-muted">
          With this form’s settings and the saved skills and stages. An edit here is saved at once.
        </p>
      </ItemList>
    </div>
  );
}
