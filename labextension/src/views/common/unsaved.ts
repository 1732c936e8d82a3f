import { createContext, useContext, useEffect } from 'react';

import type { Host } from '../host';

/** Knows whether any form below it holds changes that leaving would lose. */
export class Unsaved {
  readonly forms = new Set<symbol>();

  async mayLeave(host: Host): Promise<boolean> {
    return (
      this.forms.size === 0 ||
      host.confirm({ title: 'Discard your changes?', body: 'They have not been saved.', action: 'Discard' })
    );
  }
}

export const UnsavedContext = createContext(new Unsaved());

export function useUnsavedChanges(changed: boolean): void {
  const { forms } = useContext(UnsavedContext);
  useEffect(() => {
    if (!changed) return;
    const form = Symbol();
    const warn = (event: BeforeUnloadEvent) => event.preventDefault();
    forms.add(form);
    window.addEventListener('beforeunload', warn);
    return () => {
      forms.delete(form);
      window.removeEventListener('beforeunload', warn);
    };
  }, [forms, changed]);
}
