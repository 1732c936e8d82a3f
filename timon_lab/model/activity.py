from datetime import datetime
from typing import Literal

from .base import Record

ActivityState = Literal["waiting", "working", "queued", "interrupted", "stopped", "done"]


class Activity(Record):
    """What an agent is doing, or has just done."""

    headline = ("agent", "state", "at_work", "project", "title", "mission_id")

    agent: str
    agent_id: str
    project: str | None
    state: ActivityState
    """Of its most urgent mission, or else of the one that ended last. `waiting` is for a person."""
    at_work: int
    """How many of its missions are waiting, working or queued."""
    mission_id: str | None
    title: str | None
    began_at: datetime
    """When it last took up a mission or a message."""
