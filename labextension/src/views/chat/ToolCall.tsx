import { useContext, useState } from 'react';

import type { Request, ToolCall, ToolPart } from '../../api/generated';
import { Icon, LinkButton } from '../common/buttons';
import { download } from '../common/download';
import { Fold } from '../common/Fold';
import { capitalised, duration, relativePath } from '../common/format';
import { useTask } from '../common/hooks';
import { Problem, Spinner } from '../common/states';
import { FolderContext } from '../markdown/Link';
import { useServices } from '../services';
import { outcomeOf } from './approvals';
import { Diff } from './Diff';

/** Laying out more than this would freeze the page, so the rest is offered as a file. */
const LONGEST_SHOWN = 200_000;

const STATUS_ICONS = { completed: 'check', failed: 'close', denied: 'close', cancelled: 'stop' } as const;

/** A title with the working folder left out, since a narrow panel would show nothing else. */
export function useShortTitle(title: string): string {
  const folder = useContext(FolderContext);
  return folder.length > 1 ? title.replaceAll(` ${folder}/`, ' ') : title;
}

interface ToolProps {
  part: ToolPart;
  approval?: Request;
  missionId: string;
}

export function ToolLine(props: ToolProps) {
  const { call } = props.part;
  const outcome = props.approval && outcomeOf(props.approval);
  const title = useShortTitle(call.title || call.tool);
  const summary = (
    <>
      <span className="timon-status" data-status={call.status} role="img" aria-label={call.status}>
        {call.status === 'running' ? <Spinner /> : <Icon name={STATUS_ICONS[call.status]} />}
      </span>
      <span className="timon-ellipsis" title={call.title}>
        {title}
      </span>
      {outcome && (
        <span className="timon-approval" role="img" aria-label={outcome} title={outcome}>
          <Icon name="lock" />
        </span>
      )}
    </>
  );
  return (
    <Fold className="timon-tool" summary={summary}>
      <ToolDetails {...props} />
    </Fold>
  );
}

function ToolDetails({ part, approval, missionId }: ToolProps) {
  const { client } = useServices();
  const [whole, setWhole] = useState<{ of: ToolPart; call: ToolCall }>();
  const task = useTask();
  const call = whole?.of === part ? whole.call : part.call;
  const fetchWhole = async () => {
    setWhole({
      of: part,
      call: await client.call('mission.tool_call', { mission_id: missionId, seq: part.seq })
    });
  };
  return (
    <>
      <ToolInput call={call} />
      {call.output && <Output text={call.output} />}
      <div className="timon-hint">
        {call.tool} · {capitalised(call.status)}
        {part.duration_ms !== null && ` · ${duration(part.duration_ms)}`}
        {approval && ` · ${outcomeOf(approval)} by ${approval.decided_by ?? 'a person'}`}{' '}
        {part.cut && call === part.call && (
          <LinkButton disabled={task.busy} onClick={() => task.run(fetchWhole)}>
            Show all of it
          </LinkButton>
        )}
      </div>
      <Problem message={task.error} />
    </>
  );
}

function Output({ text }: { text: string }) {
  const save = () => download('tool-result.txt', text, 'text/plain');
  return (
    <>
      <pre className="timon-plain" tabIndex={0} aria-label="Result">
        {text.slice(0, LONGEST_SHOWN)}
      </pre>
      {text.length > LONGEST_SHOWN && (
        <LinkButton onClick={save}>Too long to show: download the whole result</LinkButton>
      )}
    </>
  );
}

/** What a call does, in the most readable form that it offers. */
export function ToolInput({ call }: { call: ToolCall }) {
  const folder = useContext(FolderContext);
  const hasArguments = Object.keys(call.arguments ?? {}).length > 0;
  const paths = call.paths.map(path => relativePath(path, folder) ?? path).join('\n');
  const json = hasArguments ? JSON.stringify(call.arguments, null, 2) : '';
  const fallback = call.changes.length ? '' : call.kind === 'read' ? paths || json : json || paths;
  const text = call.command ?? call.url ?? fallback;
  return (
    <>
      {text && (
        <pre className="timon-plain" tabIndex={0} aria-label="Input">
          {text}
        </pre>
      )}
      {call.changes.map((change, index) => (
        <Diff key={index} change={change} />
      ))}
    </>
  );
}
