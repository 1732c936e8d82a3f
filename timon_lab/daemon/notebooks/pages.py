"""The browser tabs that have notebooks open, and the orders on their way to them.

A tab waits, takes its orders, and reports. Until it has taken an order, that can still go elsewhere:
so a tab that was closed or frozen never acts late. A read does no harm late, and is handed over at once.
"""

import asyncio
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.waiting import set_within
from timon_lab.model.errors import TimonError
from timon_lab.model.notebooks import OpenNotebook, Order, PageState, PageWork, Report

from .cells import Place

# A browser has six connections to a server for all its tabs. Further tabs ask at intervals instead.
HELD_PER_BROWSER = 2
INTERVAL_SECONDS = 1.0
ABSENCE_SECONDS = 10.0
HUNG_UP_SECONDS = 2.0
ANSWER_SECONDS = 15.0
STALLED_SECONDS = 300.0
CLOSED = Report(outcome="closed")
LOST = Report(
    outcome="failed",
    problem="The browser tab with this notebook closed or stopped answering in the middle of this. "
    "Read the notebook to see how far it got.",
)


@dataclass
class _Errand:
    order: Order
    path: Path
    report: asyncio.Future[Report] = field(default_factory=asyncio.Future)
    taken: bool = False


@dataclass
class _Page:
    account: str
    state: PageState
    notebooks: dict[Path, OpenNotebook] = field(default_factory=dict)
    errands: dict[str, _Errand] = field(default_factory=dict)
    bell: asyncio.Event | None = None
    """Ends the call that is being held."""
    expiry: asyncio.TimerHandle | None = None

    @property
    def untaken(self) -> list[_Errand]:
        return [each for each in self.errands.values() if not each.taken]

    def work(self) -> PageWork:
        if any(each.order.kind != "read" for each in self.untaken):
            return PageWork(waiting=True)
        return PageWork(waiting=False, reads=self.take())

    def take(self) -> list[Order]:
        errands = self.untaken
        for errand in errands:
            errand.taken = True
        return [errand.order for errand in errands]

    def ring(self) -> None:
        if self.bell:
            self.bell.set()
        self.bell = None

    def send(self, path: Path, order: Order) -> _Errand:
        addressed = order.model_copy(update={"id": new_id(), "path": self.notebooks[path].path})
        self.errands[addressed.id] = errand = _Errand(addressed, path)
        self.ring()
        return errand

    def settle(self, order_id: str, report: Report) -> None:
        if (errand := self.errands.pop(order_id, None)) is None:
            return
        if report.outcome == "closed":
            self.notebooks.pop(errand.path, None)
        if not errand.report.done():
            errand.report.set_result(report)

    def show(self, notebooks: dict[Path, OpenNotebook]) -> None:
        opened, self.notebooks = notebooks.keys() - self.notebooks.keys(), notebooks
        for errand in list(self.errands.values()):
            if not errand.taken and errand.path not in notebooks:
                self.settle(errand.order.id, CLOSED)
            elif not notebooks:
                self.settle(errand.order.id, LOST)
        for path in opened:
            # Its file may have been changed since the tab loaded it.
            self.send(path, Order(kind="refresh"))


def _resolved(notebooks: list[OpenNotebook]) -> dict[Path, OpenNotebook]:
    usable = [each for each in notebooks if "\0" not in each.path]
    return {Path(os.path.realpath(each.path)): each for each in sorted(usable, key=lambda each: each.unsaved)}


class Pages:
    def __init__(self) -> None:
        self._pages: dict[tuple[str, str], _Page] = {}
        self._stalled: dict[tuple[str, str], tuple[set[Path], float]] = {}
        """What tabs had unsaved when they fell silent, and until when that is protected."""

    async def wait(self, account: str, state: PageState, timeout: float) -> PageWork:
        notebooks = await asyncio.to_thread(_resolved, state.notebooks)
        page = self._pages.setdefault((account, state.id), _Page(account, state))
        if state.round < page.state.round:
            return PageWork(waiting=False)
        page.state = state
        self._stalled.pop((account, state.id), None)
        page.show(notebooks)
        page.ring()
        if page.expiry:
            page.expiry.cancel()
        held = sum(each.state.browser == state.browser for each in self._pages.values() if each.bell)
        absence = ABSENCE_SECONDS
        try:
            if page.untaken or not notebooks:
                return page.work()
            if held >= HELD_PER_BROWSER:
                return PageWork(waiting=False, pause=INTERVAL_SECONDS)
            page.bell = asyncio.Event()
            await set_within(timeout, page.bell)
            return page.work()
        except asyncio.CancelledError:
            absence = HUNG_UP_SECONDS
            raise
        finally:
            if page.state is state:
                page.bell = None
                page.expiry = asyncio.get_running_loop().call_later(absence, self._forget, page)

    def take(self, account: str, page_id: str) -> list[Order]:
        page = self._pages.get((account, page_id))
        return page.take() if page else []

    def report(self, account: str, page_id: str, order_id: str, report: Report) -> None:
        if page := self._pages.get((account, page_id)):
            page.settle(order_id, report)

    async def ask(self, place: Place, order: Order, timeout: float | None = ANSWER_SECONDS) -> Report | None:
        """Has exactly one tab carry out the order. None if no tab has the notebook open."""
        while pages := self._showing(place):
            page = max(pages, key=lambda each: (each.notebooks[place.path].unsaved, each.state.used_at))
            errand = page.send(place.path, order)
            try:
                report = await asyncio.wait_for(errand.report, timeout)
            except TimeoutError:
                report = LOST
            finally:
                page.errands.pop(errand.order.id, None)
            if report.outcome == "closed":
                continue
            if report is LOST and order.kind == "read" and place.path not in page.notebooks:
                continue
            if report.outcome == "failed":
                raise TimonError("unavailable", report.problem or "The browser tab could not do this.")
            return report
        return None

    def refuse_if_stalled(self, place: Place) -> None:
        """If the file changed under such a tab, the user could keep only one of the two."""
        now = time.monotonic()
        self._stalled = {key: each for key, each in self._stalled.items() if each[1] > now}
        for (account, _), (paths, until) in self._stalled.items():
            if account == place.caller.account and place.path in paths:
                raise TimonError(
                    "unavailable",
                    "A browser tab has unsaved changes to this notebook and is not answering, so nothing "
                    "was written. Ask the user to return to that tab or to open the notebook again, "
                    f"or try again in {until - now:.0f} seconds.",
                )

    def tell(self, place: Place, order: Order) -> None:
        """Tells every tab that has the notebook open, and waits for none."""
        for page in self._showing(place):
            page.send(place.path, order)

    def close(self) -> None:
        for page in list(self._pages.values()):
            page.ring()
            self._forget(page)

    def _showing(self, place: Place) -> list[_Page]:
        pages = self._pages.values()
        return [
            each for each in pages if each.account == place.caller.account and place.path in each.notebooks
        ]

    def _forget(self, page: _Page) -> None:
        key = (page.account, page.state.id)
        self._pages.pop(key, None)
        # A tab that leaves says first that it has nothing open.
        if unsaved := {path for path, each in page.notebooks.items() if each.unsaved}:
            self._stalled[key] = unsaved, time.monotonic() + STALLED_SECONDS
        page.show({})
