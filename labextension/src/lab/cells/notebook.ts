import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import type { Contents } from '@jupyterlab/services';

import { type Links, NotebookHelp } from '../../views/cells/help';
import type { Services } from '../../views/services';
import { Disk } from './disk';
import { CellIds } from './ids';
import { Runs } from './runs';

/** A notebook that this tab has open, in one view or several. */
export class OpenNotebook {
  readonly panels = new Set<NotebookPanel>();
  readonly disk: Disk;
  readonly ids: CellIds;
  readonly runs = new Runs(this);
  readonly help: NotebookHelp;

  constructor(
    private readonly services: Services,
    readonly context: NotebookPanel['context'],
    contents: Contents.IManager,
    links: Links,
    announce: () => void
  ) {
    this.disk = new Disk(context, contents);
    const { model } = context;
    this.ids = new CellIds(model);
    this.ids.derive();
    this.help = new NotebookHelp(services, {
      ...links,
      path: () => this.path,
      cellIds: () => model.sharedModel.cells.map(cell => cell.getId()),
      source: id => this.cell(id)?.model.sharedModel.getSource() ?? null,
      run: id => this.runAsUser(id)
    });
    context.pathChanged.connect(announce);
    model.stateChanged.connect(announce);
    model.contentChanged.connect(() => this.help.notebookChanged());
  }

  /** Absolute. */
  get path(): string {
    return `${this.services.catalogue.get().rootDir.replace(/\/$/, '')}/${this.context.localPath}`;
  }

  get panel(): NotebookPanel {
    const panel = [...this.panels].find(each => each.isVisible) ?? [...this.panels][0];
    if (!panel) throw new Error('The notebook was closed. Read it to see how far this got.');
    return panel;
  }

  cell(id: string): Cell | undefined {
    return this.panels.size ? this.panel.content.widgets.find(cell => cell.model.id === id) : undefined;
  }

  private runAsUser(id: string): void {
    const cell = this.cell(id);
    if (cell) void NotebookActions.runCells(this.panel.content, [cell], this.context.sessionContext);
  }
}
