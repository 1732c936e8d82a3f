"""Starts runs, and keeps each until its caller has heard how it ended, so that none runs twice."""

import asyncio
from contextlib import nullcontext
from pathlib import Path

from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellRun

from .access import Access
from .cells import changed, find
from .documents import Documents
from .kernels import Kernels
from .memory import ReadMemory
from .run import Run

LONGEST_CALL_SECONDS = 45.0
UNHEARD_KEPT = 100
Key = tuple[tuple[str, Path], str]


class Runs:
    def __init__(self, documents: Documents, kernels: Kernels, memory: ReadMemory) -> None:
        self._documents, self._kernels, self._memory = documents, kernels, memory
        self._runs: dict[Key, Run] = {}

    async def run(self, access: Access, cell_id: str, timeout: float, interrupt: bool) -> CellRun:
        key = (access.place.key, cell_id)
        run = self._runs.get(key)
        if interrupt:
            if run is None:
                raise TimonError("conflict", f"You have no run of cell {cell_id} to interrupt.")
            if not run.work.done():
                await run.interrupt()
        elif run is None or run.work.done():
            run = await self._start(access, key, run)
        else:
            await self._call_off_if_stuck(access, key, run)
        left = access.began + LONGEST_CALL_SECONDS - asyncio.get_running_loop().time()
        turn = access.conversation and access.conversation.running
        async with turn.place.waiting(left) if turn else nullcontext():
            await asyncio.wait([run.work], timeout=max(0, min(timeout, left)))
        if run.work.done() and self._runs.get(key) is run:
            del self._runs[key]
        return await run.result()

    async def close(self) -> None:
        works = [run.work for run in self._runs.values()]
        for work in works:
            work.cancel()
        await asyncio.gather(*works, return_exceptions=True)

    async def _call_off_if_stuck(self, access: Access, key: Key, run: Run) -> None:
        """A cell that was ahead of it in the kernel's queue may have begun to wait for the mission."""
        try:
            access.refuse_if_waiting(run.kernel_id)
        except TimonError:
            del self._runs[key]
            await run.interrupt()
            raise

    async def _start(self, access: Access, key: Key, unheard: Run | None) -> Run:
        # A run gives the caller the cell's outputs, and writes them to the notebook.
        access.refuse_if_denied("Read", "Edit")
        snapshot = await self._documents.read(access.place)
        cell = find(snapshot, key[1])
        if unheard and unheard.cell.source == cell.source:
            return unheard
        if cell.type != "code" or not cell.source.strip():
            raise TimonError("invalid", f"Cell {cell.id} has no code to run. Name a code cell.")
        if access.conversation and self._memory.is_stale(access.place, cell):
            raise changed(cell.id)
        access.refuse_if_waiting(snapshot.kernel_id)
        has_kernel = snapshot.kernel_id or await self._kernels.has(access.place, snapshot.kernel_name)
        await access.permit_run(cell, snapshot.language, new_kernel=not has_kernel)
        if find(snapshot := await self._documents.read(access.place), cell.id).source != cell.source:
            raise changed(cell.id)
        access.refuse_if_waiting(snapshot.kernel_id)
        # The same call, made twice, may have waited for the same card.
        if self._runs.get(key) in (None, unheard):
            self._runs[key] = Run(access, self._documents, self._kernels, snapshot, cell)
        for old in [each for each, run in self._runs.items() if run.work.done()][:-UNHEARD_KEPT]:
            del self._runs[old]
        return self._runs[key]
