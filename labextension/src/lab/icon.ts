import { LabIcon } from '@jupyterlab/ui-components';

import { ICONS } from '../views/common/icons';

export const timonIcon = new LabIcon({ name: 'timon-lab:wheel', svgstr: ICONS.timon });
export const missionsIcon = new LabIcon({ name: 'timon-lab:missions', svgstr: ICONS.table });
export const budgetsIcon = new LabIcon({ name: 'timon-lab:budgets', svgstr: ICONS.gauge });
export const guideIcon = new LabIcon({ name: 'timon-lab:guide', svgstr: ICONS.book });
export const multichatIcon = new LabIcon({ name: 'timon-lab:multichat', svgstr: ICONS.columns });
