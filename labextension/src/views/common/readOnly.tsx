import { createContext, type ReactNode, useContext } from 'react';

/** Why this person may not change the agent that the controls inside belong to. */
export const ReadOnlyContext = createContext<string | undefined>(undefined);

export const useReadOnly = () => useContext(ReadOnlyContext);

/** For the fields that stay in use: the user's own choices, and those that only choose what is shown. */
export function Changeable({ unless, children }: { unless?: string; children: ReactNode }) {
  return <ReadOnlyContext.Provider value={unless}>{children}</ReadOnlyContext.Provider>;
}
