import type { ICodeCellModel } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import type { Attachment } from '../api/generated';
import type { NotebookAccess } from '../views/host';

const LONGEST_OUTPUT = 20_000;
// eslint-disable-next-line no-control-regex -- tracebacks are coloured with terminal escapes
const TERMINAL_COLOUR = /\x1b\[[0-9;]*m/g;

interface Output {
  text?: string | string[];
  traceback?: string[];
  data?: Partial<Record<string, string | string[]>>;
}

function joined(text: string | string[] | undefined): string {
  return [text ?? ''].flat().join('');
}

function textOf(outputs: Output[]): string {
  const text = outputs
    .map(({ text, traceback, data }) => traceback?.join('\n') ?? joined(text ?? data?.['text/plain']))
    .join('\n')
    .replace(TERMINAL_COLOUR, '');
  if (text.length <= LONGEST_OUTPUT) return text;
  return `${text.slice(0, LONGEST_OUTPUT / 2)}\n[cut]\n${text.slice(-LONGEST_OUTPUT / 2)}`;
}

export function notebookAccess(tracker: INotebookTracker): NotebookAccess {
  const current = (): NotebookPanel => {
    if (!tracker.currentWidget) throw new Error('Open a notebook first.');
    return tracker.currentWidget;
  };
  const activeCell = () => {
    const cell = current().content.activeCell;
    if (!cell) throw new Error('Select a cell first.');
    return cell;
  };
  return {
    insertCell(source) {
      const notebook = current().content;
      const index = notebook.activeCellIndex + 1;
      notebook.model?.sharedModel.insertCell(index, {
        cell_type: 'code',
        source,
        metadata: { trusted: true }
      });
      notebook.activeCellIndex = index;
      notebook.deselectAll();
      void notebook.scrollToItem(index).catch(() => undefined);
    },

    replaceCell(source) {
      const cell = activeCell();
      if (cell.readOnly) throw new Error('The active cell is read-only.');
      cell.model.sharedModel.setSource(source);
    },

    activeCell() {
      const { model } = activeCell();
      const { content, context, title } = current();
      const number = content.activeCellIndex + 1;
      const outputs = model.type === 'code' ? ((model as ICodeCellModel).outputs.toJSON() as Output[]) : [];
      const source = `Cell ${number} of ${context.localPath}:\n${model.sharedModel.getSource()}`;
      const output = textOf(outputs);
      const text = output ? `${source}\n\nIts output:\n${output}` : source;
      const figures = outputs
        .map(({ data }) => joined(data?.['image/png']).replace(/\s/g, ''))
        .filter(Boolean)
        .map<Attachment>((data, index) => ({
          name: `cell-${number}-figure-${index + 1}.png`,
          media_type: 'image/png',
          data
        }));
      return [{ name: `Cell ${number} of ${title.label}`, media_type: 'text/plain', text }, ...figures];
    }
  };
}
