/** What the user does to a notebook while its file is on its way, which the reload would undo. */
import type { INotebookModel } from '@jupyterlab/notebook';
import { diffArrays } from 'diff';

type Shared = INotebookModel['sharedModel'];
type SharedCell = Shared['cells'][number];

const contentOf = (cell: SharedCell) => `${cell.cell_type} ${cell.getSource()}`;

/** By ID, in their order. */
export function contentsOf({ cells }: Shared): Map<string, string> {
  return new Map(cells.map(cell => [cell.getId(), contentOf(cell)]));
}

/** Notes what has been typed, added, moved and deleted since `saved`. The result does it again. */
export function changesSince(saved: Map<string, string>, notebook: Shared): () => void {
  const order = notebook.cells.map(cell => cell.getId());
  const placed = new Set(
    diffArrays([...saved.keys()], order).flatMap(part => (part.added ? part.value : []))
  );
  const written = new Map(
    notebook.cells
      .filter(cell => saved.get(cell.getId()) !== contentOf(cell))
      .map(cell => [cell.getId(), cell.toJSON()])
  );
  const indexOf = (id: string) => notebook.cells.findIndex(cell => cell.getId() === id);

  return () => {
    order.forEach((id, at) => {
      const own = written.get(id);
      if (!own && !placed.has(id)) return;
      const loaded = notebook.cells[indexOf(id)];
      if (own && loaded?.cell_type === own.cell_type && !placed.has(id)) {
        loaded.setSource([own.source].flat().join(''));
        return;
      }
      const cell = own ?? loaded?.toJSON();
      if (!cell) return;
      if (loaded) notebook.deleteCell(indexOf(id));
      const above = order
        .slice(0, at)
        .reverse()
        .find(each => indexOf(each) >= 0);
      notebook.insertCell(above ? indexOf(above) + 1 : 0, cell);
    });
    for (const [id, content] of saved) {
      const loaded = order.includes(id) ? undefined : notebook.cells[indexOf(id)];
      // The user has not seen what the file has changed in it.
      if (loaded && contentOf(loaded) === content) notebook.deleteCell(indexOf(id));
    }
  };
}
