"""What clients are told as it happens."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from .base import Record
from .missions import Mission
from .tasks import TaskCard
from .transcript import Part


class BaseEvent(Record):
    seq: int = 0


class OfAMission(BaseEvent):
    whose: SkipJsonSchema[tuple[str, str | None]] = Field(("", None), exclude=True, repr=False)
    """The mission's owner and task, which decide who is told. It stays in the daemon."""


class MissionEvent(OfAMission):
    """A mission is new or has changed."""

    type: Literal["mission"] = "mission"
    mission_id: str
    mission: Mission


class PartEvent(OfAMission):
    """A part is new, or replaces the one with its `seq`."""

    type: Literal["part"] = "part"
    mission_id: str
    part: Part


class DeltaEvent(OfAMission):
    """More text for the end of a part."""

    type: Literal["delta"] = "delta"
    mission_id: str
    part_seq: int
    text: str


class TaskEvent(BaseEvent):
    """A task is new or has changed, or its thread has."""

    type: Literal["task"] = "task"
    task_id: str
    task: TaskCard | None
    """None if it was deleted."""


class ChangedEvent(BaseEvent):
    """A list should be read again."""

    type: Literal["changed"] = "changed"
    topic: Literal[
        "accounts",
        "agents",
        "backends",
        "permissions",
        "multichats",
        "budgets",
        "docs",
        "roles",
        "projects",
        "poles",
        "teams",
        "preferences",
        "trash",
        "backups",
        "skills",
        "skill_reads",
        "memory",
        "vault",
        "profiles",
        "servers",
        "messages",
        "notifications",
        "routines",
        "triggers",
        "pipelines",
        "plugins",
        "workflows",
    ]


Event = Annotated[
    MissionEvent | PartEvent | DeltaEvent | TaskEvent | ChangedEvent, Field(discriminator="type")
]


class EventBatch(Record):
    events: list[Event]
    cursor: int
    """Pass it as `after` to go on from here."""
    reset: bool = False
    """The events since `after` are gone: read what you show afresh."""
