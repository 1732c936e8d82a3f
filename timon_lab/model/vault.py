from datetime import datetime
from typing import Literal

from .base import Record

SecretScope = Literal["all", "project", "agent"]


class Secret(Record):
    """What can be known of a stored secret. Its value is never returned."""

    headline = ("name", "scope", "target", "variable", "used_by", "updated_at")

    name: str
    scope: SecretScope
    target: str | None = None
    """The project or agent that it is for."""
    variable: bool
    """Missions in its scope get it as an environment variable."""
    used_by: list[str] = []
    """The profiles and gateways that name it as their key."""
    updated_by: str
    updated_at: datetime
