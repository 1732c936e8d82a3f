import type { JupyterFrontEnd } from '@jupyterlab/application';

/** Jupyter opens only what it serves, so the text is first saved in `folder`. A file of that name is kept. */
export async function openNotebookCopy(app: JupyterFrontEnd, folder: string, name: string, text: string) {
  const { contents } = app.serviceManager;
  const path = [folder, name].filter(Boolean).join('/');
  const listed = (await contents.get(folder)).content as { name: string }[];
  if (!listed.some(each => each.name === name))
    await contents.save(path, { type: 'file', format: 'text', content: text });
  await app.commands.execute('docmanager:open', { path, kernelPreference: { shouldStart: false } });
}
