import { type RefObject, useCallback, useEffect } from 'react';

import type { Injection, Operations, PromptStatus } from '../../api/generated';
import { type Loaded, useKept, useLive } from '../common/hooks';
import { useServices } from '../services';

export type AgentArguments = Operations['agent.injections']['arguments'];
export type Subject = AgentArguments | { mission_id: string };

const TOPICS = ['agents', 'backends', 'docs', 'roles', 'skills', 'memory', 'vault', 'profiles'] as const;
const REVISIT_MS = 1000;

/** Loads again whenever a prompt may have changed. A file saved on disk sends no event, so also on a return. */
export function useFollowed<T>(load: (() => Promise<T>) | null, within: RefObject<HTMLElement>): Loaded<T> {
  const loaded = useLive(load, ...TOPICS, 'skill_reads');
  const { reload } = loaded;
  useEffect(() => {
    const element = within.current;
    let last = Date.now();
    const revisit = (event: Event) => {
      const from = (event as FocusEvent).relatedTarget;
      if (Date.now() - last < REVISIT_MS || (from instanceof Node && element?.contains(from))) return;
      last = Date.now();
      reload();
    };
    const listening = new AbortController();
    window.addEventListener('focus', revisit, { signal: listening.signal });
    for (const type of ['focusin', 'pointerenter'])
      element?.addEventListener(type, revisit, { signal: listening.signal });
    return () => listening.abort();
  }, [within, reload]);
  return loaded;
}

/** The last list stays while another loads or fails, so that an open editor keeps its text. */
export function useInjections(subject: Subject, within: RefObject<HTMLElement>): Loaded<Injection[]> {
  const { client } = useServices();
  const key = JSON.stringify(subject);
  const load = useCallback(() => {
    const asked = JSON.parse(key) as Subject;
    return 'mission_id' in asked
      ? client.call('mission.injections', asked)
      : client.call('agent.injections', asked);
  }, [client, key]);
  const loaded = useFollowed(load, within);
  return { ...loaded, value: useKept(loaded.value) };
}

export function usePromptStatus(
  missionId: string | null,
  within: RefObject<HTMLElement>
): Loaded<PromptStatus> {
  const { client } = useServices();
  const load = useCallback(
    () => client.call('prompt.status', { mission_id: missionId ?? '' }),
    [client, missionId]
  );
  return useFollowed(missionId ? load : null, within);
}
