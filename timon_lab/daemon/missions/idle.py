import asyncio
from collections.abc import Awaitable, Callable

from timon_lab.daemon.core.background import in_background

# A CLI holds 140 to 470 MB, and a loop in a notebook can start hundreds.
KEPT_WARM = 8


class IdleProcesses:
    """Ends a process that has had no turn for a while, or the oldest when too many are idle."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._idle: dict[str, tuple[asyncio.TimerHandle, Callable[[], Awaitable[None]]]] = {}

    def add(self, mission_id: str, end: Callable[[], Awaitable[None]]) -> None:
        self.discard(mission_id)
        self._idle[mission_id] = (
            asyncio.get_running_loop().call_later(self._seconds, self._end, mission_id),
            end,
        )
        if len(self._idle) > KEPT_WARM:
            self._end(next(iter(self._idle)))

    def discard(self, mission_id: str) -> None:
        if entry := self._idle.pop(mission_id, None):
            entry[0].cancel()

    def _end(self, mission_id: str) -> None:
        _, end = self._idle[mission_id]
        self.discard(mission_id)
        in_background(end())
