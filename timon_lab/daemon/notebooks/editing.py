"""Inserting, editing and deleting cells: checked, approved, and then made or proposed."""

import asyncio
import secrets

from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellChange, CellResult, CellType

from .access import Access
from .cells import find, position
from .consultations import Consultations
from .documents import Documents, Written
from .headings import refuse_pictures_in_headings
from .memory import ReadMemory
from .reading import SOURCE_CHARACTERS

PROPOSED = "The user has it as a diff, to accept or reject. Until then the notebook is as it was."


def result_of(cell_id: str, written: Written) -> CellResult:
    return CellResult(cell=cell_id, status="saved" if written.saved else "unsaved", note=written.note)


class Editing:
    def __init__(self, documents: Documents, memory: ReadMemory, consultations: Consultations) -> None:
        self._documents, self._memory, self._consultations = documents, memory, consultations

    async def insert(
        self, access: Access, source: str, cell_type: CellType, after: str | None, before: str | None
    ) -> CellResult:
        if after and before:
            raise TimonError("invalid", "Give `after` or `before`, not both.")
        access.refuse_changes_if_denied()
        snapshot = await self._documents.read(access.place, create=True)
        sitting, after = self._consultations.of_agent(access.place), after or None
        if before:
            index = position(snapshot, before)
            after = snapshot.cells[index - 1].id if index else ""
        elif after and not (sitting and sitting.open_for(after)):
            position(snapshot, after)
        change = CellChange(
            cell=secrets.token_hex(4), type=cell_type, old_source=None, new_source=source, after=after
        )
        return await self._make(access, change)

    async def replace(self, access: Access, cell_id: str, source: str | None) -> CellResult:
        """With no source, deletes the cell."""
        access.refuse_changes_if_denied()
        sitting = self._consultations.of_agent(access.place)
        if sitting and (proposed := sitting.open_for(cell_id)) and proposed.old_source is None:
            if source is None:
                self._consultations.withdraw(sitting, proposed)
                return CellResult(cell=cell_id, status="proposed", note="The proposed cell is withdrawn.")
            change = CellChange(
                cell=cell_id, type=proposed.type, old_source=None, new_source=source, after=proposed.after
            )
            return await self._make(access, change)
        snapshot = await self._documents.read(access.place)
        cell = find(snapshot, cell_id)
        self._memory.require_fresh(access.place, cell)
        if not cell.editable or (source is None and not cell.deletable):
            raise TimonError("forbidden", f"Cell {cell_id} is locked. The user can unlock it in JupyterLab.")
        if source is not None and access.conversation and len(cell.source) > SOURCE_CHARACTERS:
            raise TimonError(
                "quota", f"Cell {cell_id} is too long to read whole, so an edit would lose its end. Leave it."
            )
        change = CellChange(cell=cell_id, type=cell.type, old_source=cell.source, new_source=source)
        return await self._make(access, change, position(snapshot, cell_id) + 1)

    async def _make(self, access: Access, change: CellChange, number: int | None = None) -> CellResult:
        if change.new_source:
            # JupyterLab's editor counts a line end as one character.
            change.new_source = change.new_source.replace("\r\n", "\n")
        if sitting := self._consultations.of_agent(access.place):
            self._consultations.propose(sitting, access.turn or sitting.shown.turn, change)
            return CellResult(cell=change.cell, status="proposed", note=PROPOSED)
        if access.conversation:
            await asyncio.to_thread(refuse_pictures_in_headings, change)
        await access.permit_change(change, number)
        written = await self._documents.change(access.place, change)
        self._memory.note(access.place, change.cell, change.new_source or "")
        return result_of(change.cell, written)
