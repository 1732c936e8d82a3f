"""Counting a message's model turns from its tool calls, for a backend that does not count them."""

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.backends.failures import out_of_turns


class TurnCount:
    """A model turn has ended when none of its tool calls runs any more: the model is then asked again."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit, self._turns = limit, 0
        self._running: set[str] = set()
        self._ended: set[str] = set()

    def hear(self, call_id: str, running: bool) -> Interrupted | None:
        if self._limit is None or call_id in self._ended:
            return None
        if running:
            self._running.add(call_id)
            return None
        self._running.discard(call_id)
        self._ended.add(call_id)
        self._turns += not self._running
        return out_of_turns(self._limit) if self._turns >= self._limit else None
