import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

/** Agents at work in open notebooks. */
export const cellPlugins: JupyterFrontEndPlugin<unknown>[] = [];
