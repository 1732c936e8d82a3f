"""A notebook where it is now: in the tab that has it open, or else in its file."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from timon_lab.model.notebooks import CellChange, Order, Snapshot, StoredCell

from .cells import Place, changed
from .files import NotebookFile
from .pages import Pages

UNSAVED = (
    "It is in the open notebook but not in the file, which is read-only or was changed by something else. "
    "The user has to save the notebook."
)


class Documents:
    def __init__(self) -> None:
        self.pages = Pages()
        self._writing: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    async def read(self, place: Place, outputs_from: str | None = None, create: bool = False) -> Snapshot:
        report = await self.pages.ask(place, Order(kind="read", outputs_from=outputs_from))
        if report and report.snapshot:
            return report.snapshot
        return (await asyncio.to_thread(NotebookFile, place.path, create)).snapshot

    async def change(self, place: Place, change: CellChange) -> bool:
        """Whether the change reached the file."""

        def write() -> None:
            NotebookFile(place.path, create=change.old_source is None).apply(change)

        return await self._write(place, change.cell, Order(kind="change", change=change), write)

    async def show(self, place: Place, ran: StoredCell) -> bool:
        """Puts a run's outputs in its cell. The notebook may have been opened since the run began."""
        order = Order(kind="show", cell=ran)
        return await self._write(place, ran.id, order, lambda: NotebookFile(place.path).show(ran))

    def refresh(self, place: Place) -> None:
        self.pages.tell(place, Order(kind="refresh"))

    async def _write(self, place: Place, cell_id: str, order: Order, write: Callable[[], None]) -> bool:
        async with self._writing.setdefault(place.path, asyncio.Lock()):
            if (report := await self.pages.ask(place, order)) is None:
                await asyncio.to_thread(write)
            elif report.outcome == "changed":
                raise changed(cell_id)
        self.refresh(place)
        return report is None or report.saved
