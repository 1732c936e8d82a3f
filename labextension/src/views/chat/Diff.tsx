import { structuredPatch } from 'diff';
import { useContext, useMemo, useState } from 'react';

import type { FileChange } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { relativePath } from '../common/format';
import { FolderContext } from '../markdown/Link';

const LINES_SHOWN = 200;
const PATIENCE_MS = 200;
const GAP = '⋯';

function diffLines({ old_text, new_text }: FileChange): string[] {
  const before = old_text ?? '';
  const patch = structuredPatch('', '', before, new_text, '', '', { context: 2, timeout: PATIENCE_MS });
  if (!patch) {
    const marked = (mark: string, text: string) => (text ? text.split('\n').map(line => mark + line) : []);
    return [...marked('-', before), ...marked('+', new_text)];
  }
  return patch.hunks
    .flatMap((hunk, index) => (index ? [GAP, ...hunk.lines] : hunk.lines))
    .filter(line => !line.startsWith('\\'));
}

export function Diff({ change }: { change: FileChange }) {
  const folder = useContext(FolderContext);
  const lines = useMemo(() => diffLines(change), [change]);
  const [whole, setWhole] = useState(false);
  const count = (mark: string) => lines.filter(line => line.startsWith(mark)).length;
  const hidden = whole ? 0 : lines.length - LINES_SHOWN;
  return (
    <div className="timon-diff">
      <div className="timon-diff-head">
        <span className="timon-diff-path" title={change.path}>
          {relativePath(change.path, folder) ?? change.path}
        </span>
        <span className="timon-muted">
          {change.old_text === null ? `new, +${count('+')}` : `+${count('+')} −${count('-')}`}
        </span>
      </div>
      <div className="timon-diff-lines" tabIndex={0}>
        {(whole ? lines : lines.slice(0, LINES_SHOWN)).map((line, index) => {
          const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'div';
          return (
            <Line key={index} data-mark={line.charAt(0)}>
              {line.slice(1)}
            </Line>
          );
        })}
        {hidden > 0 && <LinkButton onClick={() => setWhole(true)}>Show {hidden} more lines</LinkButton>}
      </div>
    </div>
  );
}
