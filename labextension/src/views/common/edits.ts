import { useCallback, useState } from 'react';

function differences<T extends object>(before: Partial<T>, after: Partial<T>): Partial<T> {
  const differing = Object.entries(after).filter(([key, value]) => before[key as keyof T] !== value);
  return Object.fromEntries(differing) as Partial<T>;
}

/**
 * What the user has changed in a form, laid over what is saved. The other fields follow a change made
 * elsewhere, and a save that sends only `changes` does not undo it.
 */
export function useEdits<T extends object>(saved: T) {
  const [edits, setEdits] = useState<Partial<T>>({});
  const values = { ...saved, ...edits };
  const changes = differences(saved, edits);
  const change = useCallback((part: Partial<T>) => setEdits(last => ({ ...last, ...part })), []);
  // An edit that was taken back would otherwise hide the next change from elsewhere, and undo it.
  if (Object.keys(changes).length < Object.keys(edits).length) setEdits(changes);
  return {
    values,
    changes,
    changed: Object.keys(changes).length > 0,
    change,
    bound: <Key extends keyof T>(key: Key) => ({
      value: values[key],
      onChange: (value: T[Key]) => setEdits(last => ({ ...last, [key]: value }))
    }),
    /** Forgets the edits that were saved. What was typed during the save stays. */
    settle: () => setEdits(last => differences(edits, last)),
    forget: (key: keyof T) =>
      setEdits(
        last => Object.fromEntries(Object.entries(last).filter(([each]) => each !== key)) as Partial<T>
      )
  };
}
