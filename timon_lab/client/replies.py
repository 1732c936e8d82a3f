"""What a turn gives back."""

import time
from collections.abc import Iterator
from typing import Any

from timon_lab.model.errors import ErrorCode, TimonError
from timon_lab.model.missions import TurnResult

LONGEST_WAIT = 45.0


class Reply(TurnResult):
    """A finished turn. `text` is what the agent said."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        text = self.text if len(self.text) <= 300 else self.text[:300] + "…"
        return f"Reply({text!r}, mission_id={self.mission_id!r})"

    def _repr_html_(self) -> str:
        from timon_lab.notebook.static import reply_html

        return reply_html(self)


class TurnInterrupted(TimonError):
    """The turn did not finish. `reason` says why, and `reply` has what was said until then."""

    def __init__(self, reply: Reply) -> None:
        code: ErrorCode = (
            "quota" if reply.reason in ("usage_limit", "budget", "turn_limit") else "unavailable"
        )
        why = (reply.reason or "").replace("_", " ")
        super().__init__(
            code, f"Turn {reply.turn} of mission {reply.mission_id} was interrupted ({why}). {reply.detail}"
        )
        self.reply, self.reason = reply, reply.reason

    def __reduce__(self) -> tuple[Any, ...]:
        return TurnInterrupted, (self.reply,)


class StillRunning(TimonError, TimeoutError):
    """The wait's timeout passed. The turn goes on."""


def waits(timeout: float | None) -> Iterator[float]:
    """The timeout cut into waits that one request can hold. There is always at least one."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        yield max(0.0, min(LONGEST_WAIT, deadline - time.monotonic()))
        if time.monotonic() >= deadline:
            return


def is_over(result: TurnResult) -> bool:
    return result.state in ("done", "interrupted")


def reply_of(result: TurnResult) -> Reply:
    if not is_over(result):
        raise StillRunning(
            "unavailable",
            f"Mission {result.mission_id} is still running. Wait again, see whether a card is open with "
            ".requests(), or .stop() it.",
        )
    reply = Reply(**dict(result))
    if result.state == "interrupted":
        raise TurnInterrupted(reply)
    return reply
