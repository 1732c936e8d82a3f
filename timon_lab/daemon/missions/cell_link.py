"""The line from a turn back to the cell that waits on it, which serves the agent's calls itself."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.waiting import set_within
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Call, CallResult, Calls

# Between two polls: a kernel in a long computation may be slow to ask again.
POLL_GAP_SECONDS = 120.0
HANG_UP_SECONDS = 3.0
GONE = "The cell that offered this is no longer waiting. Do without it, and say so."
STILL_RUNNING = "It is still running. Make the same call again to keep waiting."


@dataclass
class Pending:
    call: Call
    result: CallResult | None = None
    taken: bool = False
    listeners: int = 0
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class CellLink:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._pending: dict[str, Pending] = {}
        self._news = asyncio.Event()
        self._polls = 0
        self._expected_by = self._loop.time() + POLL_GAP_SECONDS
        self._over = False

    def add(self, **call: Any) -> Pending:
        pending = Pending(Call(id=new_id(), **call))
        self._pending[pending.call.id] = pending
        self._news.set()
        return pending

    def unheard(self, name: str, arguments: dict[str, Any]) -> Pending | None:
        """A call that the agent stopped waiting for, and now makes again."""
        same = (
            each
            for each in self._pending.values()
            if (each.call.name, each.call.arguments) == (name, arguments)
        )
        return next((each for each in same if not each.listeners), None)

    async def result(self, pending: Pending, patience: float) -> CallResult | None:
        """None if the cell has gone."""
        deadline = self._loop.time() + patience
        pending.listeners += 1
        try:
            while pending.result is None and self._present:
                if self._loop.time() > deadline:
                    raise TimonError("unavailable", STILL_RUNNING)
                await set_within(1, pending.settled)
        finally:
            pending.listeners -= 1
        self._pending.pop(pending.call.id, None)
        return pending.result

    async def next_calls(self, timeout: float) -> Calls:
        """While a cell asks for these, it is known to be there."""
        self._polls += 1
        gap = HANG_UP_SECONDS
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    while not self._over and all(each.taken for each in self._pending.values()):
                        self._news.clear()
                        await self._news.wait()
            gap = POLL_GAP_SECONDS
        finally:
            self._polls -= 1
            self._expected_by = self._loop.time() + gap
        if self._over:
            return Calls(calls=[], over=True)
        fresh = [each for each in self._pending.values() if not each.taken]
        for each in fresh:
            each.taken = True
        return Calls(calls=[each.call for each in fresh], over=False)

    def answer(self, call_id: str, result: CallResult) -> Call | None:
        if (pending := self._pending.get(call_id)) is None:
            return None
        pending.result = result
        pending.settled.set()
        return pending.call

    def end(self) -> None:
        self._over = True
        self._news.set()
        for pending in self._pending.values():
            pending.settled.set()

    @property
    def _present(self) -> bool:
        return not self._over and (self._polls > 0 or self._loop.time() < self._expected_by)
