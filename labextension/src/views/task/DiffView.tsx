import { useCallback, useMemo, useRef, useState } from 'react';

import type { Diff, FileDiff } from '../../api/generated';
import { IconButton, LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { counted } from '../common/format';
import type { Loaded } from '../common/hooks';
import { Failure, Loading, Problem } from '../common/states';
import { useStore } from '../services';
import { Counts, FileView, lineCount, LINES_AT_FIRST } from './FileView';
import { keyOf, type Review } from './review';

/** Files past this many lines start folded, so that a large diff opens as quickly as a small one. */
const LINES_UNFOLDED = 1200;
const FILES_LISTED_AT_FIRST = 12;

function unfoldedAtFirst(files: FileDiff[]): Set<string> {
  let lines = 0;
  const small = files.filter(
    file =>
      file.change !== 'deleted' && (lines += Math.min(lineCount(file), LINES_AT_FIRST)) <= LINES_UNFOLDED
  );
  return new Set(small.map(file => file.path));
}

type FileProps = Omit<Parameters<typeof FileView>[0], 'commenting'>;

/** Typing a comment draws only its own file again. */
function ReviewedFile({ review, ...props }: FileProps & { review: Review }) {
  const { remarks, editing } = useStore(review);
  const own = remarks.filter(each => each.path === props.file.path);
  const untouched = useMemo(() => ({ review, remarks: new Map<string, never>(), editing: null }), [review]);
  const commenting = { review, editing, remarks: new Map(own.map(each => [keyOf(each), each])) };
  return <FileView {...props} commenting={own.length ? commenting : untouched} />;
}

/** Without a `review`, it is only read. */
export function DiffView({ loaded, review }: { loaded: Loaded<Diff>; review?: Review }) {
  const { value: diff, error, reload } = loaded;
  const element = useRef<HTMLDivElement>(null);
  const [chosen, setChosen] = useState(new Map<string, boolean>());
  const fold = useCallback(
    (path: string, open: boolean) => setChosen(last => new Map(last).set(path, open)),
    []
  );
  const unfolded = useMemo(() => unfoldedAtFirst(diff?.files ?? []), [diff]);
  if (!diff) {
    return error ? (
      <Failure title="The changes cannot be read" message={error} retry={reload} />
    ) : (
      <Loading />
    );
  }

  const { files } = diff;
  const isOpen = ({ path }: FileDiff) => chosen.get(path) ?? unfolded.has(path);
  const anyOpen = files.some(isOpen);
  const foldAll = () => setChosen(new Map(anyOpen ? files.map(file => [file.path, false]) : []));
  const goTo = (path: string, index: number) => {
    fold(path, true);
    const section = element.current?.querySelectorAll('.timon-file')[index];
    section?.querySelector('button')?.focus({ preventScroll: true });
    requestAnimationFrame(() => section?.scrollIntoView({ block: 'start' }));
  };
  const summary = (
    <>
      <strong>{counted(files.length, 'file')} changed</strong> <Counts {...diff} />
    </>
  );
  return (
    <div ref={element} className="timon-task-diff">
      <div className="timon-task-files">
        {files.length > 1 ? (
          <Fold summary={summary} initiallyOpen={files.length <= FILES_LISTED_AT_FIRST}>
            <ul aria-label="Changed files">
              {files.map((file, index) => (
                <li key={file.path}>
                  <LinkButton onClick={() => goTo(file.path, index)}>{file.path}</LinkButton>{' '}
                  <Counts {...file} />
                </li>
              ))}
            </ul>
          </Fold>
        ) : (
          <p>{files.length ? summary : (diff.note ?? 'No changes have been committed.')}</p>
        )}
        {files.length > 1 && <LinkButton onClick={foldAll}>{anyOpen ? 'Fold all' : 'Unfold'}</LinkButton>}
        <IconButton icon="refresh" label="Read the changes again" onClick={reload} />
      </div>
      <Problem message={error && `These changes may be out of date. ${error}`} />
      {files.length > 0 && diff.note && <p className="timon-notice">{diff.note}</p>}
      {files.map(file => {
        const props = { file, open: isOpen(file), onFold: fold };
        return review ? (
          <ReviewedFile key={file.path} {...props} review={review} />
        ) : (
          <FileView key={file.path} {...props} commenting={undefined} />
        );
      })}
    </div>
  );
}
