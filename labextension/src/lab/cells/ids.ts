import type { INotebookModel } from '@jupyterlab/notebook';

const FIRST_MINOR_WITH_IDS = 5;

interface Shared {
  ymodel: { set(key: string, value: string): unknown };
}

function crc32(text: string): string {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return (~sum >>> 0).toString(16).padStart(8, '0');
}

/** Before format 4.5 a file has no cell IDs, and JupyterLab makes up new ones at every load. */
export class CellIds {
  private readonly named = new WeakSet<object>();

  constructor(private readonly model: INotebookModel) {}

  private get fleeting(): boolean {
    return this.model.sharedModel.nbformat_minor < FIRST_MINOR_WITH_IDS;
  }

  /** Gives freshly loaded cells the IDs that the daemon reads from their file. */
  derive(): void {
    const { sharedModel, dirty } = this.model;
    if (!this.fleeting || sharedModel.cells.some(cell => this.named.has(cell))) return;
    const taken = new Set<string>();
    sharedModel.transact(() => {
      sharedModel.cells.forEach((cell, index) => {
        const stem = crc32(cell.getSource());
        const id = taken.has(stem) ? `${stem}-${index + 1}` : stem;
        taken.add(id);
        this.named.add(cell);
        (cell as unknown as Shared).ymodel.set('id', id);
      });
    }, false);
    this.model.dirty = dirty;
  }

  /** Has the next save write the IDs. False if it would anyway. */
  keep(): boolean {
    if (!this.fleeting) return false;
    Object.assign(this.model.sharedModel, { nbformat_minor: FIRST_MINOR_WITH_IDS });
    return true;
  }
}
