import { type ICellModel, isCodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Snapshot, StoredCell } from '../../api/generated';

/** Well within what one request may carry. */
const SENT_CHARACTERS = 8_000_000;
/** More than the daemon shows of a notebook in one call. */
const CELLS_WITH_OUTPUTS = 400;
const LONGEST_TEXT = 2_000_000;
const READABLE = /^(text\/(plain|markdown|latex|html)|image\/(png|jpeg|gif|webp))$/;

type Output = Record<string, unknown>;

function shortened(value: unknown): string {
  const text = [value].flat().join('');
  if (text.length <= LONGEST_TEXT) return text;
  return `${text.slice(0, LONGEST_TEXT / 2)}\n[cut]\n${text.slice(-LONGEST_TEXT / 2)}`;
}

/** Without what no agent can read, such as the data of an interactive chart. */
function readable(output: Output): Output {
  if ('text' in output) return { ...output, text: shortened(output.text) };
  if (!output.data) return output;
  const data = Object.entries(output.data).map(([type, value]: [string, unknown]) => [
    type,
    !READABLE.test(type) ? '' : type.startsWith('text/') ? shortened(value) : value
  ]);
  return { output_type: output.output_type, data: Object.fromEntries(data) as unknown };
}

function outputsOf(cell: ICellModel, room: { left: number }): Output[] {
  if (!isCodeCellModel(cell)) return [];
  return cell.outputs.toJSON().map(output => {
    const sent = readable(output);
    room.left -= JSON.stringify(sent).length;
    const fits = room.left > -SENT_CHARACTERS || output.output_type === 'error';
    return fits ? sent : { output_type: 'stream', text: '[an output too large to show]' };
  });
}

export function stored(cell: ICellModel, room: { left: number } | null = { left: 0 }): StoredCell {
  return {
    id: cell.id,
    type: cell.type as StoredCell['type'],
    source: cell.sharedModel.getSource(),
    execution_count: isCodeCellModel(cell) ? cell.executionCount : null,
    outputs: room && outputsOf(cell, room),
    editable: cell.getMetadata('editable') !== false,
    deletable: cell.getMetadata('deletable') !== false
  };
}

/** With the outputs of the cell `from` and those after it, for as long as they fit. */
export function snapshot({ model, sessionContext }: NotebookPanel['context'], from: string | null): Snapshot {
  const cells = [...model.cells];
  const first =
    from === null
      ? Infinity
      : Math.max(
          0,
          cells.findIndex(cell => cell.id === from)
        );
  const room = { left: SENT_CHARACTERS };
  const wanted = (index: number) => index >= first && index < first + CELLS_WITH_OUTPUTS && room.left > 0;
  return {
    cells: cells.map((cell, index) => stored(cell, wanted(index) ? room : null)),
    language: model.defaultKernelLanguage || 'python',
    kernel_name: model.defaultKernelName,
    kernel_id: sessionContext.session?.kernel?.id
  };
}
