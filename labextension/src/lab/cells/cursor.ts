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

function placeOfCursor(notebook: OpenNotebook) {
  const cursor = cursorIn(notebook);
  if (!cursor) return undefined;
  const { view, cell } = cursor;
  return { view, id: cell.model.id, index: view.activeCellIndex, position: cell.editor?.getCursorPosition() };
}

/** A reload replaces every cell, and would leave the user's next keys to act as commands. */
export async function reloadKeepingCursor(notebook: OpenNotebook): Promise<void> {
  const { context, ids } = notebook;
  const { sharedModel } = context.model;
  let place = placeOfCursor(notebook);
  // Keys can arrive in any cell while the file is on its way.
  const typed = new Map<string, { index: number; cell_type: string; source: string }>();
  sharedModel.cells.forEach((cell, index) => {
    const [id, saved] = [cell.getId(), cell.getSource()];
    cell.changed.connect((_, { sourceChange }) => {
      if (!sourceChange) return;
      const source = cell.getSource();
      if (source === saved) typed.delete(id);
      else typed.set(id, { index, cell_type: cell.cell_type, source });
      queueMicrotask(() => (place = placeOfCursor(notebook) ?? place));
    });
  });
  await context.revert();
  ids.derive();

  const indexOf = (id: string) => sharedModel.cells.findIndex(cell => cell.getId() === id);
  for (const [id, { index, ...cell }] of [...typed]) {
    const reloaded = sharedModel.cells[indexOf(id)];
    if (reloaded) reloaded.setSource(cell.source);
    else sharedModel.insertCell(Math.min(index, sharedModel.cells.length), { id, ...cell });
  }
  if (!place) return;
  const { view, id, index, position } = place;
  const found = indexOf(id);
  view.activeCellIndex = found < 0 ? index : found;
  const next = view.activeCell;
  if (!next) return;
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
