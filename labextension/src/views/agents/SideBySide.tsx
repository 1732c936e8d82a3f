import { structuredPatch } from 'diff';
import { Fragment, useMemo, useState } from 'react';

import { LinkButton } from '../common/buttons';

const ROWS_SHOWN = 300;
const PATIENCE_MS = 300;
const CONTEXT_LINES = 3;

interface Line {
  number: number;
  text: string;
}

interface Row {
  left?: Line;
  right?: Line;
  changed: boolean;
  /** Unchanged lines were left out above it. */
  afterGap?: boolean;
}

/** Line ends are not differences: an editor may have saved the same text with other ones. */
const linesOf = (text: string) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []);

function hunksOf(before: string, after: string) {
  const [old, now] = [linesOf(before), linesOf(after)];
  const joined = (lines: string[]) => lines.map(line => `${line}\n`).join('');
  const options = { context: CONTEXT_LINES, timeout: PATIENCE_MS };
  const everything = () => [
    { oldStart: 1, newStart: 1, lines: [...old.map(line => `-${line}`), ...now.map(line => `+${line}`)] }
  ];
  return structuredPatch('', '', joined(old), joined(now), '', '', options)?.hunks ?? everything();
}

/** Each removed line faces the added line that took its place. */
function rowsOf(before: string, after: string): Row[] {
  const rows: Row[] = [];
  for (const { oldStart, newStart, lines } of hunksOf(before, after)) {
    const first = rows.length;
    let [left, right, unfaced] = [oldStart, newStart, first];
    for (const line of lines) {
      const text = line.slice(1);
      if (line.startsWith('-')) rows.push({ left: { number: left++, text }, changed: true });
      else if (line.startsWith('+'))
        (rows[unfaced++] ??= { changed: true }).right = { number: right++, text };
      else
        unfaced = rows.push({
          left: { number: left++, text },
          right: { number: right++, text },
          changed: false
        });
    }
    if (rows[first]) rows[first].afterGap = oldStart > 1;
  }
  return rows;
}

interface Side {
  title: string;
  text: string;
}

export function SideBySide({ before, after }: { before: Side; after: Side }) {
  const rows = useMemo(() => rowsOf(before.text, after.text), [before.text, after.text]);
  const [limit, setLimit] = useState(ROWS_SHOWN);
  if (!rows.length) return <p className="timon-hint">The two texts are the same.</p>;
  return (
    <>
      <table className="timon-side-by-side" aria-label="Comparison">
        <thead>
          <tr>
            <th>{before.title}</th>
            <th>{after.title}</th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map(({ left, right, changed, afterGap }, index) => (
            <Fragment key={index}>
              {afterGap && (
                <tr>
                  <td colSpan={2}>⋯</td>
                </tr>
              )}
              <tr>
                <Cell line={left} As={changed ? 'del' : 'span'} />
                <Cell line={right} As={changed ? 'ins' : 'span'} />
              </tr>
            </Fragment>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <LinkButton onClick={() => setLimit(limit * 4)}>Show more of the {rows.length} lines</LinkButton>
      )}
    </>
  );
}

function Cell({ line, As }: { line: Line | undefined; As: 'del' | 'ins' | 'span' }) {
  return <td data-as={line && As}>{line && <As data-line={line.number}>{line.text}</As>}</td>;
}
