import { ReactWidget } from '@jupyterlab/ui-components';
import type { Title, Widget } from '@lumino/widgets';
import type { ReactNode } from 'react';

import { Root } from '../views/Root';
import type { Services } from '../views/services';

interface TabSession {
  focus(): void;
  dispose(): void;
  /** For one that can hold unsaved changes. */
  mayLeave?(): Promise<boolean>;
}

/** A main-area tab that shows one session, and ends it on closing. */
export abstract class ViewTab<Session extends TabSession> extends ReactWidget {
  constructor(
    private readonly services: Services,
    readonly session: Session,
    id: string,
    title: Pick<Title.IOptions<Widget>, 'label' | 'caption' | 'icon'>
  ) {
    super();
    this.id = id;
    this.addClass('timon-tab');
    Object.assign(this.title, title, { closable: true });
  }

  protected abstract view(): ReactNode;

  override dispose(): void {
    this.session.dispose();
    super.dispose();
  }

  protected override onActivateRequest(): void {
    this.session.focus();
  }

  protected override onCloseRequest(): void {
    if (this.session.mayLeave) void this.session.mayLeave().then(may => may && this.dispose());
    else this.dispose();
  }

  protected render() {
    return <Root services={this.services}>{this.view()}</Root>;
  }
}
