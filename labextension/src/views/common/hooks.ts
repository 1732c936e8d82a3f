import { type RefObject, useCallback, useEffect, useState } from 'react';

import type { Event } from '../../api/client';
import type { Store } from '../../api/store';
import { messageOf } from '../../api/transport';
import { useServices, useStore } from '../services';

export interface Loaded<T> {
  /** Undefined until `load` has answered. */
  value?: T;
  error?: string;
  /** True until the first answer, and during a reload. */
  pending: boolean;
  reload: () => void;
}

/**
 * Calls `load` whenever it changes, `delayMs` after the last change. A stale answer is never returned.
 * A failed call is made again when a lost connection is back.
 */
export function useLoaded<T>(load: (() => Promise<T>) | null, delayMs = 0): Loaded<T> {
  const [result, setResult] = useState<{ source: unknown; round: number; value?: T; error?: string }>();
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (!load) return;
    let wanted = true;
    const timer = setTimeout(() => {
      load().then(
        value => {
          if (wanted) setResult({ source: load, round, value });
        },
        (error: unknown) => {
          if (wanted) setResult({ source: load, round, error: messageOf(error) });
        }
      );
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [load, delayMs, round]);
  const reload = useCallback(() => setRound(last => last + 1), []);
  const { link } = useServices().client;
  const failed = result?.error !== undefined;
  useEffect(() => {
    if (!failed) return;
    return link.subscribe(() => {
      if (link.get().state === 'live') reload();
    });
  }, [link, failed, reload]);
  if (result?.source !== load) return { pending: true, reload };
  return { value: result.value, error: result.error, pending: result.round !== round, reload };
}

type Topic = Extract<Event, { type: 'changed' }>['topic'];

/** As `useLoaded`, and again whenever one of the topics changes. The old value stays meanwhile. */
export function useLive<T>(load: (() => Promise<T>) | null, ...topics: Topic[]): Loaded<T> {
  const loaded = useLoaded(load);
  const { client } = useServices();
  const [{ reload }, wanted] = [loaded, topics.join()];
  useEffect(() => {
    let following = false;
    const stop = client.follow({
      failed: false,
      reset: () => following && reload(),
      receive(events) {
        if (events.some(each => each.type === 'changed' && wanted.split(',').includes(each.topic))) reload();
      }
    });
    following = true;
    return stop;
  }, [client, reload, wanted]);
  return loaded;
}

/** The last value that was not undefined, so that a form is not taken down while it is read again. */
export function useKept<T>(value: T | undefined): T | undefined {
  const [kept, setKept] = useState(value);
  if (value !== undefined && value !== kept) setKept(value);
  return value ?? kept;
}

export interface Task {
  busy: boolean;
  error: string | null;
  run: (action: () => Promise<unknown>) => void;
}

/** For a button whose work takes time, and whose failure is shown beside it. */
export function useTask(): Task {
  const [state, setState] = useState({ busy: false, error: null as string | null });
  const run = useCallback((action: () => Promise<unknown>) => {
    setState({ busy: true, error: null });
    action().then(
      () => setState({ busy: false, error: null }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) })
    );
  }, []);
  return { ...state, run };
}

/** Focuses and opens the `data-control` that a command has asked the session for. */
export function useWantedControl(
  session: Store<{ wantedControl: string | null }>,
  within: RefObject<HTMLElement>
): void {
  const { wantedControl } = useStore(session);
  useEffect(() => {
    if (!wantedControl) return;
    const control = within.current?.querySelector<HTMLElement>(`[data-control="${wantedControl}"]`);
    control?.focus();
    if (control?.ariaExpanded === 'false') control.click();
    session.update({ wantedControl: null });
  }, [session, within, wantedControl]);
}

/** The time, renewed every `periodMs`. */
export function useNow(periodMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), periodMs);
    return () => clearInterval(timer);
  }, [periodMs]);
  return now;
}
