from datetime import datetime
from typing import Literal

from .base import Record

EntryKind = Literal["note", "pitfall"]
RuleScope = Literal["project", "role", "agent"]


class MemoryEntry(Record):
    """Something that an agent recorded."""

    headline = ("id", "agent", "kind", "scope", "text")

    id: str
    agent: str
    kind: EntryKind
    text: str
    scope: Literal["session", "agent", "global"]
    """How far it reaches: the agent's memory scope when it was recorded."""
    mission_id: str | None = None
    recorded_at: datetime


class MemoryRule(Record):
    """Something that a person wants a project's agents, a role or one agent to keep to."""

    headline = ("id", "scope", "target", "text")

    id: str
    scope: RuleScope
    target: str
    text: str
    tokens: int
    """An estimate."""
    author: str
    updated_at: datetime


class Digest(Record):
    """What the agents with global memory are told of each other's entries."""

    text: str
    tokens: int
    """An estimate."""
    cap: int
