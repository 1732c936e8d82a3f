import { LabIcon } from '@jupyterlab/ui-components';

import { ICONS } from '../views/common/icons';

export const timonIcon = new LabIcon({ name: 'timon-lab:wheel', svgstr: ICONS.timon });
export const missionsIcon = new LabIcon({ name: 'timon-lab:missions', svgstr: ICONS.table });
export const multichatIcon = new LabIcon({ name: 'timon-lab:multichat', svgstr: ICONS.columns });
