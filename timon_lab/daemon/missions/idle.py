import asyncio
from collections.abc import Awaitable, Callable

from timon_lab.daemon.core.background import in_background

# A CLI holds 140 to 470 MB, and a loop in a notebook can start hundreds.
KEPT_WARM = 8
LOOK_SECONDS = 0.5


class IdleProcesses:
    """Ends a process that has had no turn for a while, or the oldest when too many are idle.

    One that dies meanwhile is ended too, for the sake of its token and of what it left running.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._idle: dict[str, tuple[asyncio.TimerHandle, Callable[[], Awaitable[None]]]] = {}

    def add(self, mission_id: str, end: Callable[[], Awaitable[None]], alive: Callable[[], bool]) -> None:
        self.discard(mission_id)
        self._watch(mission_id, end, alive, asyncio.get_running_loop().time() + self._seconds)
        if len(self._idle) > KEPT_WARM:
            self._end(next(iter(self._idle)))

    def discard(self, mission_id: str) -> None:
        if entry := self._idle.pop(mission_id, None):
            entry[0].cancel()

    def _watch(
        self, mission_id: str, end: Callable[[], Awaitable[None]], alive: Callable[[], bool], deadline: float
    ) -> None:
        loop = asyncio.get_running_loop()

        def look() -> None:
            if alive() and loop.time() < deadline:
                self._watch(mission_id, end, alive, deadline)
            else:
                self._end(mission_id)

        self._idle[mission_id] = loop.call_at(min(deadline, loop.time() + LOOK_SECONDS), look), end

    def _end(self, mission_id: str) -> None:
        _, end = self._idle[mission_id]
        self.discard(mission_id)
        in_background(end())
