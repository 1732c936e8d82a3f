"""Finding a cell, and the refusals that files and open notebooks share."""

from dataclasses import dataclass
from pathlib import Path

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import Snapshot, StoredCell


@dataclass(frozen=True)
class Place:
    """A notebook, and who works on it."""

    caller: Principal
    path: Path
    """With links resolved."""

    @property
    def key(self) -> tuple[str, Path]:
        """Each mission has its own kernel and its own memory of what it read, and so has each person."""
        return self.caller.mission_id or self.caller.account, self.path


def position(snapshot: Snapshot, cell_id: str) -> int:
    for index, cell in enumerate(snapshot.cells):
        if cell.id == cell_id:
            return index
    raise TimonError(
        "not_found",
        f"The notebook has no cell with the ID {one_line(cell_id, 80)!r}. Read it again for its cells' IDs.",
    )


def find(snapshot: Snapshot, cell_id: str) -> StoredCell:
    return snapshot.cells[position(snapshot, cell_id)]


def changed(cell_id: str) -> TimonError:
    return TimonError(
        "conflict", f"Cell {cell_id} has changed since it was read, so nothing was done. Read it again."
    )
