import type { Title, Widget } from '@lumino/widgets';
import type { ComponentType } from 'react';

import type { PageProps } from '../views/page';
import { PageFrame, PageSession } from '../views/PageFrame';
import type { Services } from '../views/services';
import { ViewTab } from './viewTab';

export class PageTab extends ViewTab<PageSession> {
  constructor(
    services: Services,
    private readonly View: ComponentType<PageProps>,
    id: string,
    title: Pick<Title.IOptions<Widget>, 'label' | 'caption' | 'icon'>
  ) {
    super(services, new PageSession(services), id, title);
  }

  protected view() {
    return <PageFrame session={this.session} View={this.View} />;
  }
}
