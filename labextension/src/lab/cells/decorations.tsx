import { type Cell, type ICellModel, isCodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { type PanelLayout, Widget } from '@lumino/widgets';
import { createRoot } from 'react-dom/client';

import { CellHelp } from '../../views/cells/CellHelp';
import type { NotebookHelp } from '../../views/cells/help';
import { type Services, ServicesContext } from '../../views/services';

/** The notebook would take these as commands for its cells. */
const KEPT_EVENTS = ['keydown', 'copy', 'cut', 'paste', 'drop', 'dblclick'];

export function hasFailed(cell: ICellModel): boolean {
  if (!isCodeCellModel(cell)) return false;
  return Array.from({ length: cell.outputs.length }, (_, index) => cell.outputs.get(index)).some(
    output => output.type === 'error' && output.toJSON().ename !== 'KeyboardInterrupt'
  );
}

class Decoration extends Widget {
  private readonly root = createRoot(this.node);
  private failed: boolean | null = null;

  constructor(
    private readonly services: Services,
    private readonly help: NotebookHelp,
    private readonly cell: Cell
  ) {
    super();
    this.addClass('timon-cell');
    Object.assign(this.node.dataset, { lmSuppressShortcuts: 'true', jpSuppressContextMenu: 'true' });
    for (const type of KEPT_EVENTS) this.node.addEventListener(type, event => event.stopPropagation());
    // A cell that has not been on screen yet has not laid out its own parts.
    void cell.ready.then(() => {
      if (!this.isDisposed && !cell.isDisposed) (cell.layout as PanelLayout).addWidget(this);
    });
  }

  draw(failed: boolean): void {
    if (failed === this.failed) return;
    this.failed = failed;
    this.root.render(
      <ServicesContext.Provider value={this.services}>
        <CellHelp help={this.help} cellId={this.cell.model.id} failed={failed} />
      </ServicesContext.Provider>
    );
  }

  override dispose(): void {
    if (this.isDisposed) return;
    // The keyboard would be left nowhere.
    if (this.node.contains(document.activeElement)) this.cell.node.focus({ preventScroll: true });
    this.root.unmount();
    super.dispose();
  }
}

/** Puts Timon's view below each cell that failed or that an agent is asked about. It is never saved. */
export class Decorations {
  private readonly shown = new Map<Cell, Decoration>();
  private readonly unsubscribe: () => void;

  constructor(
    private readonly services: Services,
    private readonly panel: NotebookPanel,
    private readonly help: NotebookHelp
  ) {
    this.unsubscribe = help.subscribe(() => this.update());
    this.update();
  }

  dispose(): void {
    this.unsubscribe();
    for (const decoration of this.shown.values()) decoration.dispose();
  }

  private update(): void {
    const busy = this.help.cellsWithHelp();
    const wanted = new Set(
      this.panel.content.widgets.filter(({ model }) => busy.has(model.id) || hasFailed(model))
    );
    for (const [cell, decoration] of this.shown) {
      if (wanted.has(cell)) continue;
      decoration.dispose();
      this.shown.delete(cell);
    }
    for (const cell of wanted) {
      const decoration = this.shown.get(cell) ?? new Decoration(this.services, this.help, cell);
      this.shown.set(cell, decoration);
      decoration.draw(hasFailed(cell.model));
    }
  }
}
