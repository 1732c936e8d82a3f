from datetime import datetime
from typing import Literal

from .base import Record

Way = Literal["skill_get", "path", "native"]


class SkillStat(Record):
    """One agent's use of one catalogue skill in the last 30 days. Reads are a minimum."""

    headline = ("agent", "skill", "measured", "reads", "missions_read", "missions_offered")

    agent: str
    skill: str
    measured: bool
    """False if no mission could call `skill_get`. Reads are then unknown, which is not zero."""
    reads: int | None
    missions_read: int | None
    missions_offered: int
    """If any mission was measured, only those count."""
    missions_unmeasured: int
    last_read_at: datetime | None
    in_catalogue: bool
    """False once it is detached, deleted or imported whole, or if only single missions were given it."""


class SkillRead(Record):
    headline = ("read_at", "agent", "skill", "file", "via", "mission_id")

    mission_id: str
    title: str
    """The mission's."""
    agent: str
    turn: int
    skill: str
    file: str
    via: Way
    read_at: datetime


class TrialPlan(Record):
    """What an evaluation of a skill will spend. Tokens are estimates."""

    skill: str
    agent: str
    description: str
    """The skill's own."""
    backend: str
    """Its title."""
    model: str | None
    has_model: bool
    missions: int
    least_tokens: int
    """Timon's prompt and the case, for each mission. The CLI's own prompt and the replies come on top."""
    usual_tokens: int | None
    """Going by the first turns of the agent's latest missions, if it has any."""
    usual_usd: float | None
    note: str | None = None


class TrialOutcome(Record):
    read: bool
