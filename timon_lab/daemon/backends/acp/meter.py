"""A turn's tokens and cost, from what an ACP agent reports."""

import json
from pathlib import Path

from timon_lab.home import write_atomically
from timon_lab.model.missions import Usage

from ..config_files import Json, read_settings
from .calls import object_at


def _count(usage: Json, name: str) -> int:
    value = usage.get(name)
    return value if isinstance(value, int) else 0


def tokens_of(usage: Json) -> Usage:
    """Agents differ on whether cached and thinking tokens are counted apart; the total tells."""
    if not isinstance(usage.get("inputTokens"), int):
        return Usage()
    read, written = _count(usage, "inputTokens"), _count(usage, "outputTokens")
    cached, thought = _count(usage, "cachedReadTokens"), _count(usage, "thoughtTokens")
    cache = cached + _count(usage, "cachedWriteTokens")
    apart = _count(usage, "totalTokens") - read - written if "totalTokens" in usage else cache + thought
    if apart in (cache, cache + thought):
        read += cache
    if apart in (thought, cache + thought):
        written += thought
    return Usage(input_tokens=read, cached_tokens=cached, output_tokens=written)


class Meter:
    """Reads the protocol as most agents mean it: tokens for the turn, cost for the whole conversation."""

    def __init__(self, state_folder: Path) -> None:
        self._ledger = state_folder / "cost.json"
        self._session_id = ""
        self._cost_before = 0.0
        self._cost: float | None = None

    def begin(self, session_id: str) -> None:
        """Called off the event loop, before each turn."""
        self._session_id = session_id
        self._cost_before = read_settings(self._ledger).get(session_id, 0.0)
        self._cost = None

    def observe(self, update: Json) -> None:
        cost = object_at(update, "cost")
        if cost.get("currency") == "USD":
            self._cost = float(cost["amount"])

    def tokens(self, reported: Json) -> Usage:
        return tokens_of(reported)

    def so_far(self) -> Usage | None:
        """Called off the event loop, between two steps of a turn. None if the agent has not said."""
        return None if self._cost is None else Usage(cost_usd=self._turn_cost(self._cost))

    def _turn_cost(self, cost: float) -> float:
        restarted = cost < self._cost_before
        return cost if restarted else cost - self._cost_before

    def finish(self, response: Json) -> Usage:
        """Called off the event loop. `response` is empty if the turn failed."""
        usage = self.tokens(object_at(response, "usage"))
        if self._cost is not None:
            write_atomically(self._ledger, json.dumps({self._session_id: self._cost}))
            usage.cost_usd = self._turn_cost(self._cost)
        return usage
