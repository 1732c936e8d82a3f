import { useCallback, useEffect, useMemo, useState } from 'react';

import type { TaskCard } from '../../api/generated';
import { Tasks, TASKS_READ } from '../../api/tasks';
import { useLoaded } from '../common/hooks';
import { useServices, useStore } from '../services';
import { type Filters, matcher } from './arrange';

const TYPING_MS = 200;

export function useTasks(): Tasks {
  const { client } = useServices();
  const [tasks] = useState(() => new Tasks(client));
  useEffect(() => client.follow(tasks), [client, tasks]);
  return tasks;
}

/** Titles and IDs match at once. Bodies are searched by the daemon, once the typing pauses. */
export function useMatching(tasks: Tasks, { project, agent, search }: Filters) {
  const { client } = useServices();
  const { cards } = useStore(tasks);
  const phrase = search.trim();
  const find = useCallback(async () => {
    const listed = await client.call('task.list', { search: phrase, limit: TASKS_READ });
    return new Set(listed.map(task => task.id));
  }, [client, phrase]);
  const { value: found, error, pending, reload } = useLoaded(phrase ? find : null, TYPING_MS);
  // A new task may have the phrase in its body.
  useEffect(reload, [reload, cards?.size]);
  const matching = useMemo<TaskCard[]>(
    () => [...(cards?.values() ?? [])].filter(matcher({ project, agent, search }, found)),
    [cards, project, agent, search, found]
  );
  return { matching, searching: phrase !== '' && pending && !found, error };
}
