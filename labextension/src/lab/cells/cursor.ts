import type { Cell } from '@jupyterlab/cells';
import type { Notebook } from '@jupyterlab/notebook';

import { changesSince, contentsOf } from './meanwhile';
import type { OpenNotebook } from './notebook';

/** The cell that the user's typing goes to, or will when they return to this window. */
export function cursorIn({ panels }: OpenNotebook): { view: Notebook; cell: Cell } | undefined {
  for (const { content: view } of panels) {
    const cell = view.activeCell;
    if (cell?.editorWidget?.node.contains(document.activeElement)) return { view, cell };
  }
  return undefined;
}

/** The cell that has the keyboard, for typing or for commands. */
function placeOfCursor(notebook: OpenNotebook) {
  const typing = cursorIn(notebook);
  const views = [...notebook.panels].map(panel => panel.content);
  const view = typing?.view ?? views.find(each => each.activeCell?.node === document.activeElement);
  if (!view?.activeCell) return undefined;
  const { model, editor } = view.activeCell;
  const position = editor?.getCursorPosition();
  return { view, id: model.id, index: view.activeCellIndex, typing: Boolean(typing), position };
}

/** A reload replaces every cell, and would leave the user's next keys to act as commands. */
export async function reloadKeepingCursor(notebook: OpenNotebook): Promise<void> {
  const { context, ids } = notebook;
  const { model } = context;
  const saved = contentsOf(model.sharedModel);
  const last: { redo?: () => void; place?: ReturnType<typeof placeOfCursor> } = {};
  // No signal comes between the file's arrival and the loss of the cells.
  const load = model.fromJSON.bind(model);
  model.fromJSON = file => {
    last.redo = changesSince(saved, model.sharedModel);
    last.place = placeOfCursor(notebook);
    load(file);
  };
  await context.revert().finally(() => Reflect.deleteProperty(model, 'fromJSON'));
  ids.derive();
  last.redo?.();

  if (!last.place) return;
  const { view, id, index, typing, position } = last.place;
  const found = model.sharedModel.cells.findIndex(cell => cell.getId() === id);
  view.activeCellIndex = found < 0 ? index : found;
  const next = view.activeCell;
  if (!next) return;
  if (typing) view.mode = 'edit';
  // A hidden tab draws nothing, and the order must not wait for that.
  void next.ready.then(() => {
    const { editor } = next;
    if (!editor || view.activeCell !== next) return;
    if (!typing) {
      if (view.mode === 'command') next.node.focus({ preventScroll: true });
      return;
    }
    view.mode = 'edit';
    editor.focus();
    const line = Math.min(position?.line ?? 0, editor.lineCount - 1);
    editor.setCursorPosition({
      line,
      column: Math.min(position?.column ?? 0, editor.getLine(line)?.length ?? 0)
    });
  });
}
