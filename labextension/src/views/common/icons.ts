import caretDown from '@jupyterlab/ui-components/style/icons/arrow/caret-down.svg';
import caretRight from '@jupyterlab/ui-components/style/icons/arrow/caret-right.svg';
import file from '@jupyterlab/ui-components/style/icons/filetype/file.svg';
import settings from '@jupyterlab/ui-components/style/icons/filetype/settings.svg';
import history from '@jupyterlab/ui-components/style/icons/history.svg';
import lock from '@jupyterlab/ui-components/style/icons/lock.svg';
import addBelow from '@jupyterlab/ui-components/style/icons/toolbar/add-below.svg';
import add from '@jupyterlab/ui-components/style/icons/toolbar/add.svg';
import check from '@jupyterlab/ui-components/style/icons/toolbar/check.svg';
import circleEmpty from '@jupyterlab/ui-components/style/icons/toolbar/circle-empty.svg';
import circle from '@jupyterlab/ui-components/style/icons/toolbar/circle.svg';
import close from '@jupyterlab/ui-components/style/icons/toolbar/close.svg';
import copy from '@jupyterlab/ui-components/style/icons/toolbar/copy.svg';
import download from '@jupyterlab/ui-components/style/icons/toolbar/download.svg';
import edit from '@jupyterlab/ui-components/style/icons/toolbar/edit.svg';
import ellipses from '@jupyterlab/ui-components/style/icons/toolbar/ellipses.svg';
import launch from '@jupyterlab/ui-components/style/icons/toolbar/launch.svg';
import refresh from '@jupyterlab/ui-components/style/icons/toolbar/refresh.svg';
import search from '@jupyterlab/ui-components/style/icons/toolbar/search.svg';
import stop from '@jupyterlab/ui-components/style/icons/toolbar/stop.svg';

/** For the few icons that JupyterLab lacks. `jp-icon3` gives them the theme's colour in its tabs. */
function outline(path: string): string {
  return (
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3" fill="none" stroke="#616161" stroke-width="2" stroke-linecap="round" ' +
    `stroke-linejoin="round" d="${path}"/></svg>`
  );
}

export const ICONS = {
  add,
  addBelow,
  caretDown,
  caretRight,
  check,
  circle,
  circleEmpty,
  close,
  copy,
  download,
  edit,
  ellipses,
  file,
  history,
  launch,
  lock,
  refresh,
  search,
  settings,
  stop,
  attach: outline('M17.5 7v9a5 5 0 0 1-10 0V6.5a3.25 3.25 0 0 1 6.5 0V16a1.5 1.5 0 0 1-3 0V8'),
  back: outline('M19 12H5m6-6-6 6 6 6'),
  bars: outline('M4 4v16h16M8 16v-4m4.5 4V7m4.5 9v-6'),
  board: outline('M3 4h4.5v16H3zm6.75 0h4.5v9h-4.5zm6.75 0H21v13h-4.5z'),
  bell: outline('M4 17.5h16l-2-3V10a6 6 0 0 0-12 0v4.5zm6 3.5h4'),
  hierarchy: outline('M9 3h6v6H9zM3 15h6v6H3zm12 0h6v6h-6zM12 9v3m-6 3v-3h12v3'),
  inbox: outline('M3 13 6 4.5h12l3 8.5v6.5H3zm0 0h5l1.5 3h5l1.5-3h5'),
  bolt: outline('M13.5 2.5 4.5 14H11l-.5 7.5 9-11.5H13z'),
  bookmark: outline('M6 3.5h12v17l-6-4.5-6 4.5z'),
  key: outline('M8 11.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.2 1.3L20 4m-4.5 4.5 3 3M18 6l2.5 2.5'),
  layers: outline('M12 3 3 8l9 5 9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5'),
  people: outline(
    'M9 4a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7M2.5 20a6.5 6 0 0 1 13 0M16 4.5a3.5 3.5 0 0 1 0 6.5m2.5 4a6 6 0 0 1 3 5'
  ),
  pin: outline('M8 3.5h8M9.5 3.5V10L6 14.5h12L14.5 10V3.5M12 14.5V21'),
  pipeline: outline('M2.5 9h5v6h-5zm14 0h5v6h-5zm-9 3h9M12 9.5l2.5 2.5-2.5 2.5'),
  plug: outline('M9 3v5m6-5v5M6 8h12v4a6 6 0 0 1-12 0zm6 10v3'),
  puzzle: outline('M4 8h4.5a2.6 2.6 0 1 1 3 0H16v4.5a2.6 2.6 0 1 1 0 3V20H4z'),
  spark: outline('M12 3c1 5.5 3.5 8 9 9-5.5 1-8 3.5-9 9-1-5.5-3.5-8-9-9 5.5-1 8-3.5 9-9'),
  book: outline('M12 6.5C10 5 7 4.5 3 4.5v14c4 0 7 .5 9 2 2-1.5 5-2 9-2v-14c-4 0-7 .5-9 2v14'),
  clock: outline('M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16m0 4v4l3 2'),
  columns: outline('M3 4h7v13H6l-3 3zm11 0h7v13h-4l-3 3z'),
  down: outline('M12 5v14m-6-6 6 6 6-6'),
  gauge: outline('M4.2 19a9.5 9.5 0 1 1 15.6 0zM12 14.5l4-5'),
  // Lab's own is a filled shape, which the rule for Timon's tab icons would leave blank.
  remove: outline('M4 6.5h16M9 6.5V3.5h6v3M6 6.5l1 14h10l1-14M10 10.5v6m4-6v6'),
  replace: outline('M4 8h15m-4-4 4 4-4 4m5 4H5m4-4-4 4 4 4'),
  send: outline('M12 19V5m-6 6 6-6 6 6'),
  table: outline('M3 4h18v16H3zm0 5.3h18M3 14.7h18M8.5 4v16'),
  warning: outline('M12 4 2.5 20h19zm0 6v4m0 3v.1'),
  workflow: outline('M9 3h6v5H9zM3 16h6v5H3zm12 0h6v5h-6zM12 8v4m-6 4v-4h12v4'),
  // A ship's wheel: "timon" is a helm.
  timon: outline(
    'M12 5a7 7 0 1 0 0 14 7 7 0 0 0 0-14m0 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4m0-8.5V10m0 4v8.5' +
      'M2.9 6.75 10.2 11m3.6 2 7.3 4.25M2.9 17.25 10.2 13m3.6-2 7.3-4.25'
  )
};

export type IconName = keyof typeof ICONS;
