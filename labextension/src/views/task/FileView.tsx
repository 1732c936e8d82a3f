import { Fragment, type KeyboardEvent, memo, useMemo, useState } from 'react';

import type { CellDiff, FileDiff, Hunk } from '../../api/generated';
import { Icon, LinkButton } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { counted, exactCount } from '../common/format';
import { type Commenting, Lines } from './Lines';
import { anchorsIn, keyOf } from './review';

export const LINES_AT_FIRST = 400;

export function lineCount({ hunks, cells }: FileDiff): number {
  const all = [...hunks, ...(cells ?? []).flatMap(cell => cell.hunks)];
  return all.reduce((sum, hunk) => sum + hunk.lines.length, 0);
}

export function Counts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="timon-counts">
      {added > 0 && <span data-kind="added">+{exactCount(added)}</span>}{' '}
      {removed > 0 && <span data-kind="removed">−{exactCount(removed)}</span>}
    </span>
  );
}

function moveAlongLines(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: 1e6, Home: -1e6 }[event.key];
  if (!step) return;
  const lines = [...event.currentTarget.querySelectorAll<HTMLElement>('button.timon-line-numbers')];
  const at = lines.indexOf(event.target as HTMLElement);
  if (at < 0) return;
  event.preventDefault();
  event.stopPropagation();
  lines[Math.max(0, Math.min(lines.length - 1, at + step))]?.focus();
}

function Body({ file, commenting }: { file: FileDiff; commenting: Commenting | undefined }) {
  const [asked, setAsked] = useState(LINES_AT_FIRST);
  const keys = useMemo(() => anchorsIn(file).map(keyOf), [file]);
  const limit = Math.max(asked, keys.findLastIndex(key => commenting?.remarks.has(key)) + 1);
  let drawn = 0;
  const draw = (hunks: Hunk[], cell?: CellDiff) =>
    hunks.map(({ lines }, index) => {
      const [before, start] = [drawn, lines[0]?.new ?? lines[0]?.old ?? 1];
      drawn += lines.length;
      const language = cell
        ? cell.cell_type === 'code'
          ? 'python'
          : cell.cell_type
        : file.path.split('.').at(-1);
      return (
        before < limit && (
          <Fragment key={index}>
            {start > 1 && <div className="timon-line-gap">⋯</div>}
            <Lines
              path={file.path}
              cell={cell?.number ?? null}
              language={language ?? ''}
              lines={lines}
              shown={limit - before}
              first={before === 0}
              commenting={commenting}
            />
          </Fragment>
        )
      );
    });
  return (
    <div onKeyDown={moveAlongLines}>
      {draw(file.hunks)}
      {file.cells?.map(
        cell =>
          drawn <= limit && (
            <div key={`${cell.change} ${cell.number}`} role="group" aria-label={`Cell ${cell.number}`}>
              <div className="timon-line-cell">
                <strong>Cell {cell.number}</strong> {cell.cell_type}, {cell.change}
              </div>
              {draw(cell.hunks, cell)}
            </div>
          )
      )}
      {keys.length > limit && (
        <p className="timon-file-note">
          <LinkButton onClick={() => setAsked(Infinity)}>
            Show {counted(keys.length - limit, 'more line')}
          </LinkButton>
        </p>
      )}
      {(file.note ?? (!keys.length && !file.cells?.length)) && (
        <p className="timon-file-note">{file.note ?? 'No lines changed.'}</p>
      )}
    </div>
  );
}

interface FileViewProps {
  file: FileDiff;
  open: boolean;
  onFold: (path: string, open: boolean) => void;
  commenting: Commenting | undefined;
}

export const FileView = memo(function FileView({ file, open, onFold, commenting }: FileViewProps) {
  const unsent = commenting?.remarks.size ?? 0;
  return (
    <section className="timon-file" aria-label={file.path}>
      <header>
        <button type="button" aria-expanded={open} onClick={() => onFold(file.path, !open)}>
          <Icon name={open ? 'caretDown' : 'caretRight'} />
          <span>
            {file.old_path && <span className="timon-muted">{file.old_path} → </span>}
            {file.path}
          </span>
        </button>
        {file.change !== 'modified' && <span className="timon-badge">{file.change}</span>}
        {unsent > 0 && !open && <span className="timon-badge">{counted(unsent, 'comment')}</span>}
        <Counts {...file} />
        <CopyButton label="Copy the path" text={() => file.path} />
      </header>
      {open && <Body file={file} commenting={commenting} />}
    </section>
  );
});
