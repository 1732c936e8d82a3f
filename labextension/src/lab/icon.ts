import { LabIcon } from '@jupyterlab/ui-components';

import { ICONS } from '../views/common/icons';

export const timonIcon = new LabIcon({ name: 'timon-lab:wheel', svgstr: ICONS.timon });
