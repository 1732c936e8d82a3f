import { type ICellModel, type ICodeCellModel, isCodeCellModel, MarkdownCell } from '@jupyterlab/cells';

import type { CellChange, Order, Report, StoredCell } from '../../api/generated';
import { cursorIn, reloadKeepingCursor } from './cursor';
import type { OpenNotebook } from './notebook';
import { snapshot } from './snapshot';

const CHANGED: Report = { outcome: 'changed' };
const HAS_CURSOR =
  "The user's cursor is in this cell, so it was not deleted. Try again later, or ask them to leave the cell.";
/** Pictures, HTML and diagrams can each fetch an address as they are rendered. */
const MAY_FETCH = /!\[|<[a-z]|mermaid/i;

interface Undoable {
  undoManager?: { stopCapturing(): void } | null;
}

/** Otherwise it would be undone together with what the user typed just before or after. */
function asOneUndoStep(model: object, change: () => void): void {
  const { undoManager } = model as Undoable;
  undoManager?.stopCapturing();
  change();
  undoManager?.stopCapturing();
}

function isLowSurrogate(text: string, index: number): boolean {
  return /[\udc00-\udfff]/.test(text.charAt(index));
}

/** Replaces only what differs, so that the cursor stays where it is. */
function rewrite({ sharedModel }: ICellModel, text: string): void {
  const old = sharedModel.getSource();
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  if (isLowSurrogate(old, head)) head--;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  if (isLowSurrogate(old, old.length - tail)) tail--;
  asOneUndoStep(sharedModel, () =>
    sharedModel.updateSource(head, old.length - tail, text.slice(head, text.length - tail))
  );
}

function showSource({ panels }: OpenNotebook, index: number): void {
  for (const { content } of panels) {
    const cell = content.widgets[index];
    if (cell instanceof MarkdownCell) cell.rendered = false;
  }
}

function apply(notebook: OpenNotebook, change: CellChange, byAgent: boolean): boolean {
  const { sharedModel, cells, deletedCells } = notebook.context.model;
  const indexOf = (id: string) => sharedModel.cells.findIndex(cell => cell.getId() === id);
  const { old_source, new_source, after } = change;
  const mayFetch = MAY_FETCH.test(new_source ?? '');
  if (old_source === null) {
    const index = after === null ? cells.length : indexOf(after) + 1;
    if (after && index === 0) return false;
    // A code cell without outputs has nothing to distrust, and would cost the notebook its signature.
    const metadata = change.type === 'code' ? { trusted: true } : {};
    // JupyterLab renders a new Markdown cell at once, unless it is empty.
    const unrendered = mayFetch && change.type === 'markdown';
    const source = new_source ?? '';
    const cell = { id: change.cell, cell_type: change.type, source: unrendered ? '' : source, metadata };
    asOneUndoStep(sharedModel, () => sharedModel.insertCell(index, cell));
    const inserted = cells.get(index).sharedModel;
    if (unrendered) inserted.transact(() => inserted.setSource(source), false);
    return true;
  }
  const index = indexOf(change.cell);
  if (index < 0 || cells.get(index).sharedModel.getSource() !== old_source) return false;
  if (new_source === null) {
    // Their next keys would go to another cell, or act as commands.
    if (byAgent && cursorIn(notebook)?.cell.model.id === change.cell) throw new Error(HAS_CURSOR);
    deletedCells.push(change.cell);
    asOneUndoStep(sharedModel, () => sharedModel.deleteCell(index));
  } else {
    if (mayFetch) showSource(notebook, index);
    rewrite(cells.get(index), new_source);
  }
  return true;
}

function show(notebook: OpenNotebook, ran: StoredCell): boolean {
  const model = notebook.cell(ran.id)?.model;
  if (!model || !isCodeCellModel(model) || model.sharedModel.getSource() !== ran.source) return false;
  model.outputs.fromJSON((ran.outputs ?? []) as Parameters<ICodeCellModel['outputs']['fromJSON']>[0]);
  model.executionCount = ran.execution_count ?? null;
  return true;
}

function isRunning({ context }: OpenNotebook): boolean {
  return [...context.model.cells].some(cell => isCodeCellModel(cell) && cell.executionState === 'running');
}

/** A diff finds its cell by ID, also after the notebook is opened again. */
async function loadHelp({ help, ids, disk, context }: OpenNotebook): Promise<void> {
  await help.load();
  const { dirty } = context.model;
  if (help.get().consultations.length && ids.keep() && !dirty) await disk.save();
}

export async function carryOut(notebook: OpenNotebook, order: Order): Promise<Report> {
  const { kind, cell, change } = order;
  const saved = async (): Promise<Report> => {
    notebook.ids.keep();
    return { outcome: 'done', saved: await notebook.disk.save() };
  };
  if (kind === 'interrupt' && cell) {
    notebook.runs.interrupt(cell.id, order.disguise);
    return { outcome: 'done' };
  }
  if (kind === 'run' && cell) return notebook.runs.run(cell, order.disguise);

  if (kind === 'refresh') void loadHelp(notebook);
  // Only an order that needs the file's text is worth disturbing somebody who may be about to type.
  const spared = () => kind === 'refresh' && document.hasFocus() && cursorIn(notebook) !== undefined;
  await notebook.disk.catchUp(
    () => isRunning(notebook) || spared(),
    () => reloadKeepingCursor(notebook),
    order.file_stamp
  );
  if (!notebook.panels.size) return { outcome: 'closed' };
  notebook.ids.derive();
  if (kind === 'read') return { outcome: 'done', snapshot: snapshot(notebook.context, order.outputs_from) };
  if (kind === 'change' && change) return apply(notebook, change, order.by_agent) ? saved() : CHANGED;
  if (kind === 'show' && cell) return show(notebook, cell) ? saved() : CHANGED;
  return { outcome: 'done' };
}
