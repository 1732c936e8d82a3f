"""One run of one cell, in the open notebook's kernel or in one of Timon's."""

import asyncio
import math
from contextlib import suppress

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.masking import masker
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import CellRun, Disguise, Order, Snapshot, StoredCell
from timon_lab.model.tools import Picture

from .access import Access
from .cells import changed, find
from .disguise import disguise
from .documents import UNSAVED, Documents
from .kernel import Kernel
from .kernels import Kernels
from .leases import Lease
from .outputs import Outputs
from .reading import output_text

GLANCE_SECONDS = 3.0
NEW_KERNEL = "This ran in a new kernel, in which no other cell has run yet."
STILL_RUNNING = "Make the same call again to keep waiting: it does not run twice. `interrupt` stops it."
BEGUN_EARLIER = "This is the run that an earlier call began. The next call runs the cell anew."
NOT_BEGUN = "The run was called off before it began."
UNSEEN_END = (
    "The run has ended, but its output did not come back: the tab closed or stalled, "
    "or the cell was deleted or run again. Read the notebook."
)
UNSEEN_STOP = "The run was interrupted. Its output is lost: the notebook no longer showed it."


class Run:
    def __init__(
        self, access: Access, documents: Documents, kernels: Kernels, snapshot: Snapshot, cell: StoredCell
    ) -> None:
        self.cell, self.kernel_id = cell.model_copy(update={"outputs": None}), snapshot.kernel_id
        self._place, self._missions = access.place, access.missions
        self._documents, self._kernels, self._kernel_name = documents, kernels, snapshot.kernel_name
        self._sandbox = access.sandbox
        self._kernel: Kernel | None = None
        self._outputs = Outputs()
        self._notes: list[str] = []
        self._outlasted_a_call = self._stopped = False
        self._lease = Lease(access.missions.around.home)
        self._worn_in_tab: Disguise | None = None
        self.work = in_background(self._as_caller(access.turn))
        if conversation := access.conversation:
            conversation.on_kill.add(self.interrupt)
            self.work.add_done_callback(lambda _: conversation.on_kill.discard(self.interrupt))
        # Its caller may never come back for the failure.
        self.work.add_done_callback(lambda work: work.cancelled() or work.exception())

    async def interrupt(self) -> None:
        if self._kernel:
            if not await self._kernel.interrupt(self._outputs):
                self.work.cancel()
            return
        # The kernel acts once on a lost lease. A second interrupt would break into the cell's cleaning up.
        if self._stopped or not self._lease.held:
            order = Order(kind="interrupt", cell=self.cell, disguise=self._worn_in_tab)
            self._documents.pages.tell(self._place, order)
        self._stopped = True
        self._lease.revoke()

    async def result(self) -> CellRun:
        """How it ended, or how far it is."""
        pictures: list[Picture] = []
        if not self.work.done():
            output = output_text(await self._so_far(), pictures)
            self._outlasted_a_call = True
            return CellRun(
                cell=self.cell.id, status="running", output=output, pictures=pictures, note=STILL_RUNNING
            )
        if self.work.cancelled():
            raise TimonError("conflict", NOT_BEGUN)
        ran, raised = self.work.result()
        return CellRun(
            cell=ran.id,
            status="error" if raised else "ok",
            output=output_text(ran, pictures),
            pictures=pictures,
            note=" ".join([BEGUN_EARLIER] * self._outlasted_a_call + self._notes) or None,
        )

    async def _so_far(self) -> StoredCell:
        if self._kernel is None:
            with suppress(TimonError, TimeoutError):
                async with asyncio.timeout(GLANCE_SECONDS):
                    return find(await self._documents.read(self._place, self.cell.id), self.cell.id)
        # An agent's kernel has its secrets, and these outputs go into a file that may be committed.
        outputs = (
            masker.within(self._outputs.gathered) if self._place.caller.agent_id else self._outputs.gathered
        )
        fields = {"outputs": outputs, "execution_count": self._outputs.execution_count}
        return self.cell.model_copy(update=fields)

    async def _as_caller(self, turn: int | None) -> tuple[StoredCell, bool]:
        around = self._missions.around
        token = around.tokens.issue(self._place.caller)
        watch = in_background(self._stop_with(turn))
        try:
            self._refuse_if_stopped()
            if self._place.caller.mission_id:
                self._lease.grant()
                self._worn_in_tab = disguise(self.cell.source, around.url, token, self._lease)
            # A tab that opened the notebook meanwhile has a kernel outside the sandbox.
            in_tab = None if self._sandbox else await self._in_tab()
            return in_tab or await self._in_own_kernel(disguise(self.cell.source, around.url, token))
        finally:
            self._lease.discard()
            watch.cancel()
            around.tokens.revoke(token)

    async def _stop_with(self, turn: int | None) -> None:
        if turn and (mission_id := self._place.caller.mission_id):
            with suppress(TimonError):
                if (await self._missions.wait_for_turn(mission_id, turn, math.inf)).state == "interrupted":
                    await self.interrupt()

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise TimonError("conflict", NOT_BEGUN)

    async def _in_tab(self) -> tuple[StoredCell, bool] | None:
        order = Order(kind="run", cell=self.cell, disguise=self._worn_in_tab)
        try:
            report = await self._documents.pages.ask(self._place, order, timeout=None)
        except TimonError:
            if not self._lease.held:
                raise
            # The kernel outlives the tab. Until the cell ends, it can be stopped and must not run twice.
            await self._lease.released()
            if not self._stopped:
                raise TimonError("unavailable", UNSEEN_END) from None
            self._notes.append(UNSEEN_STOP)
            return self.cell, True
        if report is None:
            return None
        if report.cell is None:
            raise changed(self.cell.id)
        self._documents.refresh(self._place)
        if not report.saved:
            self._notes.append(UNSAVED)
        return report.cell, report.raised

    async def _in_own_kernel(self, worn: Disguise) -> tuple[StoredCell, bool]:
        self._refuse_if_stopped()
        self._documents.pages.refuse_if_stalled(self._place)
        self._kernel, is_new = await self._kernels.at(self._place, self._kernel_name, self._sandbox)
        self._refuse_if_stopped()
        if is_new:
            self._notes.append(NEW_KERNEL)
        self._outputs.secrets.append(worn.secret)
        raised = await self._kernel.run(self.cell.source, worn, self._outputs)
        ran = await self._so_far()
        try:
            if note := (await self._documents.show(self._place, ran)).note:
                self._notes.append(note)
        except (TimonError, OSError) as error:
            self._notes.append(f"The cell ran, but its output was not saved: {error}")
        return ran, raised
