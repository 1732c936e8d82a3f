from datetime import datetime

from .base import Record


class MultichatTemplate(Record):
    """A saved set of agents."""

    headline = ("name", "agents", "deleted_agents")

    id: str
    name: str
    agents: list[str]
    deleted_agents: list[str] = []
    """Those that were deleted since it was saved. It works without them."""
    owner: str
    created_at: datetime


class MultichatStart(Record):
    """One agent's share of a prompt that went to several: its mission, or why it has none."""

    headline = ("agent", "mission_id", "error")

    agent: str
    mission_id: str | None = None
    error: str | None = None
