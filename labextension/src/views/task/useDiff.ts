import { useCallback, useRef } from 'react';

import type { Diff, Task } from '../../api/generated';
import { type Loaded, useKept, useLive } from '../common/hooks';
import { useServices } from '../services';
import { changesFiles } from './stages';

/** Read again when the task has moved on, but not for each comment or cent. */
export function useDiff(task: Task): Loaded<Diff> {
  const { client } = useServices();
  const last = useRef<Diff>();
  const { id } = task;
  const version =
    changesFiles(task) && [task.status, task.step, task.round, task.merge_sha, task.worktree].join();
  const load = useCallback(async () => {
    const diff = version ? await client.call('task.diff', { task_id: id }) : undefined;
    // The same object draws nothing anew.
    if (JSON.stringify(diff) !== JSON.stringify(last.current)) last.current = diff;
    return last.current;
  }, [client, id, version]);
  const loaded = useLive(load);
  return { ...loaded, value: useKept(loaded.value) };
}
