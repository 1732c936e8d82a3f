import { type ICellModel, type ICodeCellModel, isCodeCellModel } from '@jupyterlab/cells';

import type { CellChange, Order, Report, StoredCell } from '../../api/generated';
import type { OpenNotebook } from './notebook';
import { snapshot } from './snapshot';

const CHANGED: Report = { outcome: 'changed' };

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

function apply({ context }: OpenNotebook, change: CellChange): boolean {
  const { sharedModel, cells, deletedCells } = context.model;
  const indexOf = (id: string) => sharedModel.cells.findIndex(cell => cell.getId() === id);
  const { old_source, new_source, after } = change;
  if (old_source === null) {
    const index = after === null ? cells.length : indexOf(after) + 1;
    if (after && index === 0) return false;
    // A code cell without outputs has nothing to distrust, and would cost the notebook its signature.
    const metadata = change.type === 'code' ? { trusted: true } : {};
    const cell = { id: change.cell, cell_type: change.type, source: new_source ?? '', metadata };
    asOneUndoStep(sharedModel, () => sharedModel.insertCell(index, cell));
    return true;
  }
  const index = indexOf(change.cell);
  if (index < 0 || cells.get(index).sharedModel.getSource() !== old_source) return false;
  if (new_source === null) {
    deletedCells.push(change.cell);
    asOneUndoStep(sharedModel, () => sharedModel.deleteCell(index));
  } else {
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

function isInUse({ panels, context }: OpenNotebook): boolean {
  const typing = document.hasFocus() && [...panels].some(({ content }) => content.mode === 'edit');
  const cells = [...context.model.cells];
  return typing || cells.some(cell => isCodeCellModel(cell) && cell.executionState === 'running');
}

export async function carryOut(notebook: OpenNotebook, order: Order): Promise<Report> {
  const { kind, cell, change } = order;
  const saved = async (): Promise<Report> => ({ outcome: 'done', saved: await notebook.disk.save() });
  if (kind === 'interrupt' && cell) {
    await notebook.runs.interrupt(cell.id);
    return { outcome: 'done' };
  }
  if (kind === 'run' && cell) return notebook.runs.run(cell, order.disguise);

  if (kind === 'refresh') void notebook.help.load();
  await notebook.disk.catchUp(() => isInUse(notebook));
  if (!notebook.panels.size) return { outcome: 'closed' };
  if (kind === 'read') return { outcome: 'done', snapshot: snapshot(notebook.context, order.outputs_from) };
  if (kind === 'change' && change) return apply(notebook, change) ? saved() : CHANGED;
  if (kind === 'show' && cell) return show(notebook, cell) ? saved() : CHANGED;
  return { outcome: 'done' };
}
