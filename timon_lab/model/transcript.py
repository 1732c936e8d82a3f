"""The parts that a conversation is recorded as, in order."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from .base import Record, Records
from .missions import Mission, Turn
from .requests import Request
from .tools import ToolCall


class BasePart(Record):
    headline = ("seq", "turn", "kind", "text")

    seq: int
    """Its place in the mission, from 1, without gaps."""
    turn: int
    at: datetime


class UserPart(BasePart):
    kind: Literal["user"] = "user"
    text: str
    sender: str
    attachments: list[str] = []
    appendix: str = ""
    """What the attachments added to the text that the agent read."""


class TextPart(BasePart):
    """What the agent said or thought. It grows by deltas."""

    kind: Literal["text", "thought"] = "text"
    text: str


class NoticePart(BasePart):
    """A word from Timon or the CLI, not from the model."""

    kind: Literal["notice"] = "notice"
    text: str
    warning: bool = False
    """It is shown even where nothing else is."""


class PlanStep(Record):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class PlanPart(BasePart):
    kind: Literal["plan"] = "plan"
    steps: list[PlanStep]


class ToolPart(BasePart):
    kind: Literal["tool"] = "tool"
    call: ToolCall
    cut: bool = False
    """Long texts in `call` end with a marker; `mission.tool_call` has them whole."""
    duration_ms: int | None = None


class RequestPart(BasePart):
    kind: Literal["request"] = "request"
    request: Request


class EndPart(BasePart):
    """Closes every turn."""

    kind: Literal["end"] = "end"
    outcome: Turn


Part = Annotated[
    UserPart | TextPart | NoticePart | PlanPart | ToolPart | RequestPart | EndPart,
    Field(discriminator="kind"),
]


class Transcript(Record):
    mission: Mission
    backend_title: str = ""
    parts: Annotated[list[Part], AfterValidator(lambda parts: Records(BasePart, parts))]
    more: bool
    """Earlier parts exist."""
    cursor: int
    """Events with a higher `seq` are not in `parts` yet."""

    def _repr_html_(self) -> str:
        return Records(BasePart, self.parts)._repr_html_()
