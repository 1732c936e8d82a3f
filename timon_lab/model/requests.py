from datetime import datetime
from typing import Literal

from .base import Record
from .tools import ToolCall

PermissionAnswer = Literal["allow", "allow_session", "allow_always", "deny"]


class Request(Record):
    """A card: an agent asks for permission, or asks a question."""

    headline = ("id", "agent", "kind", "title", "answers")

    id: str
    mission_id: str
    agent: str
    kind: Literal["permission", "question"]
    status: Literal["open", "answered", "expired"] = "open"
    title: str
    """The question, or the tool call in one line."""
    call: ToolCall | None = None
    answers: list[str] = []
    """What a permission card accepts, or a question's choices. A question also takes free text."""
    covers: str | None = None
    """What `allow_session` and `allow_always` would cover."""
    batch_id: str | None = None
    """The map that asks. `allow_session` then covers all its rows."""
    answer: str | None = None
    note: str | None = None
    automatic: bool = False
    """Timon decided, and nobody was asked."""
    decided_by: str | None = None
    """An account, or the setting that decided."""
    asked_at: datetime
    answered_at: datetime | None = None


class Permission(Record):
    """A remembered "Allow for this session" or "Always allow"."""

    headline = ("id", "agent", "scope", "covers")

    id: str
    agent: str
    scope: Literal["session", "always"]
    mission_id: str | None = None
    covers: str
    account: str
    granted_at: datetime


class QuestionResult(Record):
    answer: str | None
    next_step: str | None = None
    """What to do while there is no answer."""
