import type { Cell } from '@jupyterlab/cells';
import type { Notebook } from '@jupyterlab/notebook';

import type { OpenNotebook } from './notebook';

/** The cell that the user's typing goes to, or will when they return to this window. */
export function cursorIn({ panels }: OpenNotebook): { view: Notebook; cell: Cell } | undefined {
  for (const { content: view } of panels) {
    const cell = view.activeCell;
    if (cell?.editorWidget?.node.contains(document.activeElement)) return { view, cell };
  }
  return undefined;
}

/** A reload replaces every cell, and would leave the user's next keys to act as commands. */
export async function reloadKeepingCursor(notebook: OpenNotebook): Promise<void> {
  const { context, ids } = notebook;
  const reload = async () => {
    await context.revert();
    ids.derive();
  };
  const cursor = cursorIn(notebook);
  if (!cursor) return reload();
  const { view, cell } = cursor;
  const { id, sharedModel } = cell.model;
  const [index, saved] = [view.activeCellIndex, sharedModel.getSource()];
  let [typed, position] = [saved, cell.editor?.getCursorPosition()];
  // Keys can arrive while the file is on its way.
  sharedModel.changed.connect((_, { sourceChange }) => {
    if (!sourceChange) return;
    typed = sharedModel.getSource();
    queueMicrotask(() => (position = cell.editor?.getCursorPosition() ?? position));
  });
  await reload();

  const found = view.widgets.findIndex(each => each.model.id === id);
  if (found < 0 && typed !== saved) {
    context.model.sharedModel.insertCell(Math.min(index, view.widgets.length), {
      cell_type: sharedModel.cell_type,
      source: typed
    });
  }
  view.activeCellIndex = found < 0 ? index : found;
  const next = view.activeCell;
  if (!next) return;
  if (typed !== saved) next.model.sharedModel.setSource(typed);
  view.mode = 'edit';
  // A hidden tab draws nothing, and the order must not wait for that.
  void next.ready.then(() => {
    const { editor } = next;
    if (!editor || view.activeCell !== next) return;
    view.mode = 'edit';
    editor.focus();
    const line = Math.min(position?.line ?? 0, editor.lineCount - 1);
    editor.setCursorPosition({
      line,
      column: Math.min(position?.column ?? 0, editor.getLine(line)?.length ?? 0)
    });
  });
}
