"""What each caller last saw of each cell, so that nobody overwrites what they have not read."""

from pathlib import Path

from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import StoredCell

from .cells import Place, changed

NOTEBOOKS_KEPT = 1000


class ReadMemory:
    def __init__(self) -> None:
        self._seen: dict[tuple[str, Path], dict[str, int]] = {}

    def note(self, place: Place, cell_id: str, source: str) -> None:
        self._seen[place.key] = seen = self._seen.pop(place.key, {})
        seen[cell_id] = hash(source)
        if len(self._seen) > NOTEBOOKS_KEPT:
            del self._seen[next(iter(self._seen))]

    def move(self, old: Place, new: Place) -> None:
        if old.key in self._seen:
            self._seen[new.key] = self._seen.pop(old.key)

    def is_stale(self, place: Place, cell: StoredCell) -> bool:
        return self._seen.get(place.key, {}).get(cell.id) not in (None, hash(cell.source))

    def require_fresh(self, place: Place, cell: StoredCell) -> None:
        """A person may know the cell from elsewhere, such as the screen."""
        if self.is_stale(place, cell):
            raise changed(cell.id)
        if place.caller.mission_id and cell.id not in self._seen.get(place.key, {}):
            raise TimonError("conflict", f"You have not read cell {cell.id}. Read it first.")
