"""What is worked out from missions: totals, and a mission as a document."""

from typing import Literal

from .base import Record
from .missions import Origin, Usage

MissionOrder = Literal["active", "started"]


class MissionSummary(Usage):
    """The sums over some missions. A sum is None if none of them reported its figure."""

    missions: int
    running: int
    unknown_tokens: int
    """How many of them reported no tokens, and so are not in the sums."""
    unknown_cost: int
    """How many of them reported no cost."""


class MissionFacets(Record):
    """The values that occur in missions, for each filter."""

    agent: list[str]
    project: list[str]
    backend: list[str]
    origin: list[Origin]


class MissionExport(Record):
    mission_id: str
    file_name: str
    """A name to save it under."""
    text: str
    """Markdown."""
