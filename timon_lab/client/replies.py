"""What a turn gives back."""

import json
from typing import Any

from timon_lab.model.errors import ErrorCode, TimonError
from timon_lab.model.missions import TurnResult

from .outputs import Output

SHOWN_CHARACTERS = 2000


class Reply(TurnResult):
    """A finished turn. `text` is what the agent said, and `value` its result, of the type asked for."""

    cached: bool = False
    """It was recorded earlier, and no model was called. Its tokens and cost are those of that time."""

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        text = self.text if len(self.text) <= 300 else self.text[:300] + "…"
        value = "" if self.value is None else f", value={repr(self.value)[:SHOWN_CHARACTERS]}"
        return f"Reply({text!r}{value}, mission_id={self.mission_id!r}{', cached=True' * self.cached})"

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


class InvalidResult(TimonError):
    """The agent's result did not fit, also when sent back. `reply.value` is what came, as plain JSON."""

    def __init__(self, reply: Reply) -> None:
        came = json.dumps(reply.value, ensure_ascii=False)
        came = came if len(came) <= SHOWN_CHARACTERS else came[:SHOWN_CHARACTERS] + "…"
        super().__init__(
            "invalid",
            f"Mission {reply.mission_id} gave no result that fits.\n{reply.value_problem}\n"
            f"What came: {came}\n"
            "Say more in the prompt or in the fields' descriptions, or loosen the type.",
        )
        self.reply, self.came = reply, came

    def __reduce__(self) -> tuple[Any, ...]:
        return InvalidResult, (self.reply,)


class StillRunning(TimonError, TimeoutError):
    """The wait's timeout passed. The turn goes on."""


def is_over(result: TurnResult) -> bool:
    return result.state in ("done", "interrupted")


def reply_of(result: TurnResult, output: Output | None = None) -> Reply:
    if not is_over(result):
        raise StillRunning(
            "unavailable",
            f"Mission {result.mission_id} is still running. Wait again, see whether a card is open with "
            ".requests(), or .stop() it.",
        )
    reply = Reply(**dict(result))
    if result.state == "interrupted":
        raise TurnInterrupted(reply)
    if output is not None and reply.value_problem is None:
        try:
            reply.value = output.parse(reply.value)
        except ValueError as error:
            reply.value_problem = str(error)
    if reply.value_problem is not None:
        raise InvalidResult(reply)
    return reply


def ends_the_batch(error: TimonError) -> bool:
    """Whether the other missions of a map or an evaluation would only fail the same way."""
    if isinstance(error, TurnInterrupted):
        # One that started and then met a budget may have met only its own.
        refused = error.reason == "budget" and error.reply.started_at is None
        return refused or error.reason in ("not_signed_in", "usage_limit", "restart")
    return error.code in ("not_found", "forbidden", "unavailable")


def cause_of(error: TimonError) -> str:
    """Without the mission's ID in front, which is all that pandas would show."""
    if isinstance(error, TurnInterrupted):
        return f"{(error.reason or '').replace('_', ' ').capitalize()}: {error.reply.detail}"
    if isinstance(error, InvalidResult):
        return f"No result that fits: {error.reply.value_problem}\nWhat came: {error.came}"
    return error.message
