import type { ComponentType } from 'react';

import type { PageProps } from '../views/page';
import { PageFrame, PageSession } from '../views/PageFrame';
import type { Services } from '../views/services';
import { bind, type Mounted, type Traits, type WidgetModel } from './model';

type TextTrait =
  | 'agent'
  | 'mission_id'
  | 'compare_with'
  | 'item'
  | 'mode'
  | 'stage'
  | 'skill'
  | 'project'
  | 'search'
  | 'task';

/** Shows a page as a widget, with its target as the named traits. */
export function mountPage(View: ComponentType<PageProps>, ...names: TextTrait[]) {
  return (services: Services, model: WidgetModel): Mounted => {
    const session = new PageSession(services);
    const read = () => names.map(name => [name, session.get().target[name] ?? '']);
    const unbind = bind(
      model,
      session,
      () => Object.fromEntries(read()) as Pick<Traits, TextTrait>,
      target => session.update({ target })
    );
    return {
      view: <PageFrame session={session} View={View} />,
      dispose() {
        unbind();
        session.dispose();
      }
    };
  };
}
