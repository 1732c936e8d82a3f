import { agentCommandsPlugin } from './agentCommands';
import { attentionPlugin } from './attention';
import { budgetsPlugin } from './budgets';
import { cellsPlugin } from './cells';
import { chatCommandsPlugin } from './chatCommands';
import { editorsPlugin } from './editors';
import { guidesPlugin } from './guides';
import { missionsPlugin } from './missions';
import { multichatsPlugin } from './multichats';
import { notificationsPlugin } from './notifications';
import { organisationPlugin } from './organisation';
import { pageCommandsPlugin } from './pageCommands';
import { pagesPlugin } from './pages';
import { panelPlugin } from './panel';
import { pluginPagesPlugin } from './plugins';
import { servicesPlugin } from './services';
import { tabsPlugin } from './tabs';
import { widgetsPlugin } from './widgets';
import { workingPlugin } from './working';

export default [
  servicesPlugin,
  panelPlugin,
  tabsPlugin,
  editorsPlugin,
  missionsPlugin,
  multichatsPlugin,
  budgetsPlugin,
  pagesPlugin,
  pageCommandsPlugin,
  pluginPagesPlugin,
  guidesPlugin,
  agentCommandsPlugin,
  organisationPlugin,
  chatCommandsPlugin,
  attentionPlugin,
  workingPlugin,
  notificationsPlugin,
  widgetsPlugin,
  cellsPlugin
];
