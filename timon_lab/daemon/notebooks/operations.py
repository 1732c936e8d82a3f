import asyncio
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import FolderPath, PipedText, Seconds
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellResult, CellRun, CellType, Consultation, NotebookContents

from .editing import result_of
from .reading import many_cells, one_cell
from .workshop import Notebooks

# Made absolute by a person's client, as a folder is.
NotebookPath = FolderPath
# No more than a card shows whole.
Source = Annotated[PipedText, Field(max_length=190_000)]


class NotebookOperations:
    def __init__(self, notebooks: Notebooks) -> None:
        self._notebooks = notebooks
        self._consultations = notebooks.consultations

    @operation("notebook.read", right="missions:run", callers="all", featured=True)
    async def read(
        self,
        caller: Principal,
        path: NotebookPath,
        *,
        start: str | None = None,
        cell: str | None = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> NotebookContents:
        """Read a notebook's cells, with IDs, outputs and images, as the user has them now.

        Use the notebook tools, not file tools, on .ipynb files. To read on, pass `next` as `start`.
        `cell` gives one cell with more of its output, from `offset`.
        """
        access = await self._notebooks.access(caller, path)
        place = access.place
        if self._consultations.of_agent(place):
            access.refuse_if_denied("Read")
        else:
            await access.permit_read()
        snapshot = await self._notebooks.documents.read(place, outputs_from=cell or start or "")
        contents = await asyncio.to_thread(
            lambda: one_cell(place, snapshot, cell, offset) if cell else many_cells(place, snapshot, start)
        )
        for each in contents.cells:
            self._notebooks.memory.note(place, each.id, snapshot.cells[each.number - 1].source)
        return contents

    @operation(
        "notebook.insert", right="missions:run", writes=True, callers="all", featured=True, judged=False
    )
    async def insert(
        self,
        caller: Principal,
        path: NotebookPath,
        source: Source,
        *,
        type: CellType = "code",
        after: str | None = None,
        before: str | None = None,
    ) -> CellResult:
        """Add a cell at the end, or `after` or `before` a cell ID. A missing notebook is created."""
        access = await self._notebooks.access(caller, path)
        return await self._notebooks.editing.insert(access, source, type, after, before)

    @operation("notebook.edit", right="missions:run", writes=True, callers="all", featured=True, judged=False)
    async def edit(self, caller: Principal, path: NotebookPath, cell: str, source: Source) -> CellResult:
        """Replace a cell's whole source, by its ID. Refused if it has changed since you read it."""
        return await self._notebooks.editing.replace(await self._notebooks.access(caller, path), cell, source)

    @operation(
        "notebook.delete", right="missions:run", writes=True, callers="all", featured=True, judged=False
    )
    async def delete(self, caller: Principal, path: NotebookPath, cell: str) -> CellResult:
        """Delete a cell, by its ID. Refused if it has changed since you read it."""
        return await self._notebooks.editing.replace(await self._notebooks.access(caller, path), cell, None)

    @operation("notebook.run", right="missions:run", writes=True, callers="all", featured=True, judged=False)
    async def run(
        self,
        caller: Principal,
        path: NotebookPath,
        cell: str,
        *,
        timeout: Seconds = 45,
        interrupt: bool = False,
    ) -> CellRun:
        """Run a cell, by its ID, and return its output. Variables last between calls.

        While it is `running`, call again to keep waiting, or with `interrupt` to stop it.
        """
        access = await self._notebooks.access(caller, path)
        if (sitting := self._consultations.of_agent(access.place)) and sitting.open_for(cell):
            raise TimonError(
                "conflict", "Your change to this cell waits for the user, who will run it. End your turn."
            )
        return await self._notebooks.runs.run(access, cell, timeout, interrupt)

    @operation("notebook.ask", right="missions:run", writes=True)
    async def ask(
        self, caller: Principal, path: NotebookPath, cell: str, agent: str, question: str = ""
    ) -> Consultation:
        """Ask an agent about a cell, or with no question to fix it, and return at once.

        Its changes to the notebook become proposals. Asking it about the same cell again is a follow-up.
        """
        access = await self._notebooks.access(caller, path)
        await self._notebooks.renames.follow(access.place)
        return await self._consultations.ask(access.place, cell, agent, question)

    @operation("notebook.consultations", right="missions:read")
    async def consultations(self, caller: Principal, path: NotebookPath) -> list[Consultation]:
        """List what agents were asked about a notebook's cells, with the changes that they propose."""
        place = (await self._notebooks.access(caller, path)).place
        await self._notebooks.renames.follow(place)
        return self._consultations.at(place)

    @operation("notebook.accept", right="missions:run", writes=True)
    async def accept(
        self,
        caller: Principal,
        proposal_id: str,
        *,
        old_source: str | None = None,
        new_source: str | None = None,
    ) -> CellResult:
        """Make a proposed change.

        If the cell has changed since, pass its text as `old_source`, and perhaps a merged `new_source`.
        """
        return result_of(*await self._consultations.accept(caller, proposal_id, old_source, new_source))

    @operation("notebook.reject", right="missions:run", writes=True)
    async def reject(self, caller: Principal, proposal_id: str) -> None:
        """Turn down a proposed change."""
        self._consultations.reject(caller, proposal_id)

    @operation("notebook.dismiss", right="missions:run", writes=True)
    async def dismiss(self, caller: Principal, mission_id: str) -> None:
        """End a consultation: stop its agent, and drop the proposals that are still open."""
        await self._consultations.dismiss(self._consultations.named(caller, mission_id))
