import type { ReactNode } from 'react';

import { Fold } from '../common/Fold';
import { moment } from '../common/format';
import type { Loaded } from '../common/hooks';
import { PageLink } from '../common/PageLink';
import { Failure, Loading, Placeholder } from '../common/states';

export interface Run {
  id: string;
  status: string;
  started_at: string;
}

interface RunHistoryProps<T extends Run> {
  /** The newest first. */
  runs: Loaded<T[]>;
  /** After its time and status. It is inside a button, so it holds no control. */
  summary: (run: T) => ReactNode;
  /** What a run unfolds to. */
  detail: (run: T) => ReactNode;
}

export function RunHistory<T extends Run>({ runs, summary, detail }: RunHistoryProps<T>) {
  if (runs.error) return <Failure title="The runs cannot be read" message={runs.error} retry={runs.reload} />;
  if (!runs.value) return <Loading />;
  if (!runs.value.length) return <Placeholder icon="history" title="It has not run yet" />;
  return (
    <ol className="timon-body timon-runs" aria-label="Runs">
      {runs.value.map((run, index) => (
        <li key={run.id}>
          <Fold
            initiallyOpen={index === 0}
            summary={
              <>
                <time dateTime={run.started_at}>{moment(run.started_at)}</time>
                <RunStatus status={run.status} />
                <span className="timon-ellipsis timon-spacer timon-muted">{summary(run)}</span>
              </>
            }
          >
            {detail(run)}
          </Fold>
        </li>
      ))}
    </ol>
  );
}

export function RunStatus({ status }: { status: string }) {
  return (
    <span className="timon-run-status" data-status={status}>
      {status.replaceAll('_', ' ')}
    </span>
  );
}

/** Leads to a task on the board, where there is one to open. */
export function OpenTask({ id, children }: { id: string; children?: ReactNode }) {
  return (
    <PageLink page="board" target={{ task: id }} otherwise={<span>{children ?? `Task ${id}`}</span>}>
      {children ?? 'Open the task'}
    </PageLink>
  );
}
