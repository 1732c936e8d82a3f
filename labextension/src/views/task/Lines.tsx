import { Fragment, memo, useCallback, useMemo } from 'react';

import type { DiffLine } from '../../api/generated';
import { useLoaded } from '../common/hooks';
import { useServices } from '../services';
import { LineNote } from './LineNote';
import { changedWords, overlay, type Piece, syntaxColours } from './pieces';
import { anchorOf, keyOf, type LineComment, placeOf, type Review } from './review';

const SIGNS = { same: ' ', added: '+', removed: '−' };
const TAGS = { same: 'span', added: 'ins', removed: 'del' } as const;

/** A file's share of a review. */
export interface Commenting {
  review: Review;
  remarks: Map<string, LineComment>;
  editing: string | null;
}

interface RowProps {
  path: string;
  cell: number | null;
  line: DiffLine;
  colours: Piece[] | undefined;
  words: Piece[] | undefined;
  review: Review | undefined;
  /** A file is one stop for the Tab key. The arrows reach its other lines. */
  tabStop: boolean;
}

const Row = memo(function Row({ path, cell, line, colours, words, review, tabStop }: RowProps) {
  const [anchor, Text, plain] = [anchorOf(path, cell, line), TAGS[line.kind], [{ text: line.text }]];
  const numbers = { className: 'timon-line-numbers', 'data-old': line.old, 'data-new': line.new };
  return (
    <div className="timon-line" data-kind={line.kind}>
      {review ? (
        <button
          {...numbers}
          type="button"
          aria-label={`Comment on ${placeOf(anchor)}`}
          title="Comment on this line"
          tabIndex={tabStop ? 0 : -1}
          onClick={() => review.begin(anchor)}
        />
      ) : (
        <span {...numbers} />
      )}
      <Text data-sign={SIGNS[line.kind]}>
        {overlay(colours ?? plain, words ?? plain).map(({ text, className, changed }, index) =>
          className || changed ? (
            <span key={index} className={className} data-changed={changed || undefined}>
              {text}
            </span>
          ) : (
            text
          )
        )}
      </Text>
    </div>
  );
});

interface LinesProps {
  path: string;
  cell: number | null;
  language: string;
  lines: DiffLine[];
  /** How many of them are drawn. */
  shown: number;
  first: boolean;
  commenting: Commenting | undefined;
}

/** One hunk. */
export function Lines({ path, cell, language, lines, shown, first, commenting }: LinesProps) {
  const { host } = useServices();
  const words = useMemo(() => changedWords(lines), [lines]);
  const { value: colours } = useLoaded(
    useCallback(() => syntaxColours(host, lines, language), [host, lines, language])
  );
  return lines.slice(0, shown).map((line, index) => {
    const key = keyOf(anchorOf(path, cell, line));
    const remark = commenting?.remarks.get(key);
    return (
      <Fragment key={key}>
        <Row
          path={path}
          cell={cell}
          line={line}
          colours={colours?.get(line)}
          words={words.get(line)}
          review={commenting?.review}
          tabStop={first && index === 0}
        />
        {commenting && remark && (
          <LineNote review={commenting.review} remark={remark} editing={commenting.editing === key} />
        )}
      </Fragment>
    );
  });
}
