import { createContext, useContext, useEffect } from 'react';

import type { Agent } from '../../api/generated';
import type { Settings } from './settings';

/** What each tab of the agent editor is handed. A tab that was opened stays mounted until the editor closes. */
export interface TabProps {
  /** As saved; absent for a new agent. */
  agent?: Agent;
  /** As in the form. */
  settings: Settings;
  change: (part: Partial<Settings>) => void;
}

/** For the tabs that a new agent's form does not have. */
export interface SavedTabProps extends TabProps {
  agent: Agent;
  /** As in the form. */
  name: string;
  onName: (name: string) => void;
}

/** Runs once the settings are saved, with the agent as it now is. */
export type PendingSave = (saved: Agent) => Promise<unknown>;

/** Adds a save to the editor's, and returns what takes it out again. */
export const PendingSavesContext = createContext<(save: PendingSave) => () => void>(() => () => undefined);

/** For a tab that holds changes other than settings: pass null while it has none. `save` must be stable. */
export function usePendingSave(save: PendingSave | null): void {
  const add = useContext(PendingSavesContext);
  useEffect(() => (save ? add(save) : undefined), [add, save]);
}
