"""A notebook where it is now: in the tab that has it open, or else in its file."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from timon_lab.home import Home
from timon_lab.model.notebooks import CellChange, Order, Snapshot, StoredCell

from .cells import Place, changed
from .files import NotebookFile
from .pages import Pages

UNSAVED = (
    "It is in the open notebook but not in the file, which is read-only or was changed by something else. "
    "The user has to save the notebook."
)


@dataclass(frozen=True)
class Written:
    saved: bool
    """The change reached the file."""
    copy: Path | None = None
    """Of the file as it was, if this write made one."""

    @property
    def note(self) -> str | None:
        if self.copy:
            return f"The notebook as it was before this mission changed it is kept at {self.copy}."
        return None if self.saved else UNSAVED


async def _stamp(path: Path) -> str | None:
    try:
        status = await asyncio.to_thread(path.stat)
    except OSError:
        return None
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


class Documents:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.pages = Pages()
        self._writing: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    async def read(self, place: Place, outputs_from: str | None = None, create: bool = False) -> Snapshot:
        order = Order(kind="read", outputs_from=outputs_from, file_stamp=await _stamp(place.path))
        report = await self.pages.ask(place, order)
        if report and report.snapshot:
            return report.snapshot
        return (await asyncio.to_thread(NotebookFile, place.path, create)).snapshot

    async def change(self, place: Place, change: CellChange) -> Written:
        def write(copy: Path | None) -> None:
            NotebookFile(place.path, create=change.old_source is None, copy=copy).apply(change)

        order = Order(kind="change", change=change, by_agent=bool(place.caller.mission_id))
        return await self._write(place, change.cell, order, write)

    async def show(self, place: Place, ran: StoredCell) -> Written:
        """Puts a run's outputs in its cell. The notebook may have been opened since the run began."""
        order = Order(kind="show", cell=ran)
        return await self._write(
            place, ran.id, order, lambda copy: NotebookFile(place.path, copy=copy).show(ran)
        )

    def refresh(self, place: Place) -> None:
        self.pages.tell(place, Order(kind="refresh"))

    async def _write(
        self, place: Place, cell_id: str, order: Order, write: Callable[[Path | None], None]
    ) -> Written:
        copy = None
        async with self._writing.setdefault(place.path, asyncio.Lock()):
            if (report := await self.pages.ask(place, order)) is None:
                self.pages.refuse_if_stalled(place)
                copy = self._copy_to_make(place)
                await asyncio.to_thread(write, copy)
            elif report.outcome == "changed":
                raise changed(cell_id)
        self.refresh(place)
        return Written(report is None or report.saved, copy if copy and copy.stat().st_size else None)

    def _copy_to_make(self, place: Place) -> Path | None:
        """A file has no undo, so a mission keeps what it found."""
        if (mission_id := place.caller.mission_id) is None:
            return None
        folder = hashlib.sha256(bytes(place.path.parent)).hexdigest()[:8]
        copy = self._home.mission(mission_id) / "notebooks" / folder / place.path.name
        return None if copy.exists() else copy
