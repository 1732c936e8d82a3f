import type { ComponentType } from 'react';

import { Store, type Unsubscribe } from '../api/store';
import { Unsaved, UnsavedContext } from './common/unsaved';
import type { PageProps, PageTarget } from './page';
import { type Services, useStore } from './services';

/** Where a page is, in a tab or a widget. Its `agent` follows a rename. */
export class PageSession extends Store<{ target: PageTarget }> {
  readonly unsaved = new Unsaved();
  private readonly stopFollowingNames: Unsubscribe;
  private element: HTMLElement | null = null;
  /** A new tab is activated before it is drawn. */
  private focusOwed = false;

  constructor(private readonly services: Services) {
    super({ target: {} });
    this.stopFollowingNames = services.catalogue.onRename((from, agent) => {
      const { target } = this.get();
      if (target.agent === from) this.update({ target: { ...target, agent } });
    });
  }

  mayLeave(): Promise<boolean> {
    return this.unsaved.mayLeave(this.services.host);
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
    this.stopFollowingNames();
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
