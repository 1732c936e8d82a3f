import { useCallback, useState } from 'react';

import type { Agent } from '../../api/generated';
import { changesBetween, type Settings } from './settings';
import type { PendingSave } from './tab';

/** What the user has changed in an agent's form, laid over what is saved, which may change meanwhile. */
export function useDraft(saved: Settings) {
  const [edits, setEdits] = useState<Partial<Settings>>({});
  const [saves, setSaves] = useState<PendingSave[]>([]);
  const settings = { ...saved, ...edits };
  const changes = changesBetween(saved, settings);
  return {
    settings,
    changes,
    changed: saves.length > 0 || Object.keys(changes).length > 0,
    change: useCallback((part: Partial<Settings>) => setEdits(last => ({ ...last, ...part })), []),
    addSave: useCallback((save: PendingSave) => {
      setSaves(last => [...last, save]);
      return () => setSaves(last => last.filter(each => each !== save));
    }, []),
    /** Forgets the edits that were saved. What was typed during the save stays. */
    settle: () => setEdits(last => changesBetween(edits, last)),
    /** One that fails stays pending, as do those after it. */
    async saveTheRest(agent: Agent) {
      for (const save of saves) await save(agent);
    }
  };
}
