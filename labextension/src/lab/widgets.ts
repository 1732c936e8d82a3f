import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

import type { Services } from '../views/services';
import { widgetRenderer } from '../widget/render';
import { IServices } from './tokens';

export const widgetsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:widgets',
  description: "Draws Timon's notebook widgets with the panel's code and connection.",
  autoStart: true,
  requires: [IServices],
  activate(_app, services: Services) {
    // timon_lab/notebook/loader.js looks for it here.
    Object.assign(globalThis, { timonLabWidget: widgetRenderer(services) });
  }
};
