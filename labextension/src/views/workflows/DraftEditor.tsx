import { useCallback, useEffect, useRef, useState } from 'react';

import { FlowGraph } from '../automations/FlowGraph';
import { LinkButton } from '../common/buttons';
import { useKept, useLoaded } from '../common/hooks';
import { Problem, Prose } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { type Kind, SNIPPETS, withNode } from './example';
import { type Editor, YamlEditor } from './YamlEditor';

const TYPING_MS = 200;

interface DraftEditorProps {
  /** Of the saved workflow, if there is one. */
  name?: string;
  text: string;
  readOnly: boolean;
  onChange: (text: string) => void;
}

/** The YAML, with its problems below and its graph beside it. */
export function DraftEditor({ name, text, readOnly, onChange }: DraftEditorProps) {
  const { client } = useServices();
  const { agents } = useCatalogue();
  const editor = useRef<Editor>(null);
  const [line, setLine] = useState(0);
  const added = useRef<number | null>(null);
  const check = useCallback(() => client.call('workflow.check', { name, draft: text }), [client, name, text]);
  const { value, error, reload } = useLoaded(check, TYPING_MS);
  useEffect(reload, [reload, agents]);
  useEffect(() => {
    if (added.current) editor.current?.goTo(added.current);
    added.current = null;
  }, [text]);
  const problems = useKept(value)?.problems ?? [];
  // While the text is not YAML, the last graph stays.
  const graph = useKept(value?.nodes.length || !text.trim() ? value : undefined);
  const nodes = graph?.nodes ?? [];
  const nodeAt = (at: number) => {
    const node = nodes.filter(each => each.line <= at).at(-1);
    const between = text.split('\n').slice(node?.line, at);
    return between.some(each => /^[^\s#]/.test(each)) ? undefined : node?.id;
  };
  const faulty = problems.map(problem => nodeAt(problem.line));
  const add = (kind: Kind) => {
    const taken = nodes.map(node => node.id);
    const next = withNode(text, kind, taken);
    added.current = next.line;
    onChange(next.text);
  };
  return (
    <div className="timon-flow-panes">
      <div className="timon-view">
        <div className="timon-actions timon-flow-bar" role="group" aria-label="Add a node">
          <span className="timon-muted">Add:</span>
          {(Object.keys(SNIPPETS) as Kind[]).map(kind => (
            <LinkButton key={kind} disabled={readOnly} onClick={() => add(kind)}>
              {kind}
            </LinkButton>
          ))}
        </div>
        <YamlEditor
          label="YAML"
          faultyLines={problems.map(problem => problem.line)}
          onLine={setLine}
          {...{ text, readOnly, editor, onChange }}
        />
        <Problem message={error} />
        <ul className="timon-flow-problems" aria-label="Problems" aria-live="polite">
          {problems.map((problem, index) => (
            <li key={index}>
              <LinkButton onClick={() => editor.current?.goTo(problem.line)}>Line {problem.line}</LinkButton>{' '}
              <Prose text={problem.message} />
            </li>
          ))}
        </ul>
      </div>
      <FlowGraph
        label="Graph of the draft"
        boxes={nodes.map(node => ({ ...node, faulty: faulty.includes(node.id) }))}
        links={graph?.edges ?? []}
        chosen={nodeAt(line)}
        onChoose={id => editor.current?.goTo(nodes.find(node => node.id === id)?.line ?? 1)}
      />
    </div>
  );
}
