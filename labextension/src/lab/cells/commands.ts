import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ICommandPalette } from '@jupyterlab/apputils';
import type { Cell } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import type { NotebookHelp } from '../../views/cells/help';
import type { Services } from '../../views/services';
import { addCommands, type Command, needing } from '../commands';
import { timonIcon } from '../icon';
import { hasFailed } from './decorations';

/** Below JupyterLab's own entries for editing cells. */
const MENU_RANK = 19;

type OnCell = (help: NotebookHelp, id: string, cell: Cell) => unknown;

export function addCellCommands(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  services: Services,
  tracker: INotebookTracker,
  helpOf: (panel: NotebookPanel) => NotebookHelp | undefined
): void {
  const onActiveCell = (action: OnCell) => {
    const { currentWidget, activeCell } = tracker;
    // It stays the current one behind another tab, where a change would be accepted unseen.
    const help = currentWidget?.isVisible && helpOf(currentWidget);
    return help && activeCell ? action(help, activeCell.model.id, activeCell) : undefined;
  };
  const command = (label: string, run: OnCell, applies: OnCell): Command => ({
    label,
    isEnabled: () => Boolean(onActiveCell(applies)),
    run: () => onActiveCell(applies) && onActiveCell(run)
  });
  const onProposal = (label: string, answer: 'accept' | 'accept and run' | 'reject') =>
    command(
      label,
      (help, id) =>
        Promise.all(
          help
            .openProposals(id)
            .slice(0, 1)
            .map(each => help.answer(each, answer))
        ),
      (help, id) => help.openProposals(id).length
    );

  addCommands(app, palette, services, {
    'close-cell-answer': command(
      "Close the Agent's Answer",
      (help, id) => {
        help.closeForm(id);
        return Promise.all(help.below(id).map(each => help.dismiss(each)));
      },
      (help, id) => help.cellsWithHelp().has(id)
    ),
    ...needing('missions:run', {
      'ask-about-cell': {
        label: 'Ask Agent…',
        icon: timonIcon,
        // The cell toolbar asks this before the notebook has loaded, and never again.
        isEnabled: () => tracker.currentWidget !== null,
        run: () => onActiveCell((help, id) => help.openForm(id))
      },
      'fix-cell': command(
        'Fix with Agent',
        (help, id) => help.ask(id, ''),
        (_help, _id, cell) => hasFailed(cell.model)
      ),
      'accept-change': onProposal("Accept the Agent's Change", 'accept'),
      'accept-change-and-run': onProposal("Accept the Agent's Change and Run It", 'accept and run'),
      'reject-change': onProposal("Reject the Agent's Change", 'reject')
    })
  });
  const place = { selector: '.jp-Notebook .jp-Cell', rank: MENU_RANK };
  app.contextMenu.addItem({ ...place, type: 'separator' });
  app.contextMenu.addItem({ ...place, command: 'timon:ask-about-cell' });
  app.contextMenu.addItem({ ...place, command: 'timon:fix-cell' });
  app.contextMenu.addItem({ ...place, type: 'separator' });
}
