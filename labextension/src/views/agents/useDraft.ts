import { useCallback, useState } from 'react';

import type { Agent } from '../../api/generated';
import { useEdits } from '../common/edits';
import type { Settings } from './settings';
import type { PendingSave } from './tab';

/** What the user has changed in an agent's form: its settings, and what its tabs save themselves. */
export function useDraft(saved: Settings) {
  const { values: settings, changes, changed, change, settle } = useEdits(saved);
  const [saves, setSaves] = useState<PendingSave[]>([]);
  return {
    settings,
    changes,
    changed: changed || saves.length > 0,
    change,
    settle,
    addSave: useCallback((save: PendingSave) => {
      setSaves(last => [...last, save]);
      return () => setSaves(last => last.filter(each => each !== save));
    }, []),
    /** One that fails stays pending, as do those after it. */
    async saveTheRest(agent: Agent) {
      for (const save of saves) await save(agent);
    }
  };
}
