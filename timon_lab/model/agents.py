from datetime import datetime
from typing import Literal

from .base import Record

PermissionMode = Literal["plan", "ask", "accept-edits", "bypass"]
MemoryScope = Literal["none", "session", "agent", "global"]
SkillDelivery = Literal["auto", "inline", "native"]


class Agent(Record):
    """A saved definition. Nothing runs until a mission starts."""

    headline = ("name", "backend", "model", "permission_mode", "cwd", "description")

    id: str
    name: str
    description: str = ""
    role: str | None = None
    project: str | None = None
    cwd: str
    backend: str
    model: str | None = None
    thinking: str | None = None
    profile: str | None = None
    """The model profile that it follows, in place of its own backend, model and thinking."""
    fallback_profile: str | None = None
    """The profile to go on with at a usage limit."""
    skill_delivery: SkillDelivery = "auto"
    permission_mode: PermissionMode = "ask"
    allowed_tools: list[str] = []
    denied_tools: list[str] = []
    memory_scope: MemoryScope = "agent"
    reports_to: str | None = None
    temporary: bool = False
    needs_repository: bool = False
    list_open_tasks: bool = False
    global_instructions: bool = True
    folder: str
    """Where its Markdown docs are."""
    owner: str
    created_at: datetime


class NameCheck(Record):
    """Whether a name is free and well formed."""

    ok: bool
    problem: str | None = None
    suggestion: str | None = None


class DocInfo(Record):
    name: str
    size: int
    modified_at: datetime


class Doc(DocInfo):
    text: str


class FileMatch(Record):
    path: str
    """Relative to the agent's working folder."""
