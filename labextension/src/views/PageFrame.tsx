import type { ComponentType } from 'react';

import { Store } from '../api/store';
import { Unsaved, UnsavedContext } from './common/unsaved';
import type { Host } from './host';
import type { PageProps, PageTarget } from './page';
import { useStore } from './services';

/** Where a page is, in a tab or a widget. */
export class PageSession extends Store<{ target: PageTarget }> {
  readonly unsaved = new Unsaved();
  private element: HTMLElement | null = null;
  /** A new tab is activated before it is drawn. */
  private focusOwed = false;

  constructor(
    private readonly host: Host,
    target: PageTarget = {}
  ) {
    super({ target });
  }

  mayLeave(): Promise<boolean> {
    return this.unsaved.mayLeave(this.host);
  }

  async go(target: PageTarget): Promise<void> {
    if (await this.mayLeave()) this.update({ target });
  }

  readonly attach = (element: HTMLElement | null): void => {
    this.element = element;
    if (element && this.focusOwed) this.focus();
  };

  focus(): void {
    this.focusOwed = this.element === null;
    if (this.element?.contains(document.activeElement)) return;
    this.element?.focus();
    // A page with keys of its own marks the part that hears them.
    this.element?.querySelector<HTMLElement>('[data-focus-first]')?.focus();
  }

  dispose(): void {
    this.element = null;
  }
}

export function PageFrame({ session, View }: { session: PageSession; View: ComponentType<PageProps> }) {
  const { target } = useStore(session);
  const { attach, unsaved } = session;
  return (
    <UnsavedContext.Provider value={unsaved}>
      <div ref={attach} className="timon-view" tabIndex={-1}>
        <View
          target={target}
          onTarget={(next, staying) => (staying ? session.update({ target: next }) : void session.go(next))}
        />
      </div>
    </UnsavedContext.Provider>
  );
}
