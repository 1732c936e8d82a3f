"""What only plugins are given: events, and others' objects cut to what a plugin may see."""

from typing import Any, Literal

from .automations import ActionType, TriggerSource
from .backends import Capabilities, Model
from .base import Record
from .skills import SkillFile

PluginEventName = Literal[
    "agent_created",
    "agent_updated",
    "agent_deleted",
    "routine_created",
    "routine_updated",
    "routine_deleted",
    "trigger_created",
    "trigger_updated",
    "trigger_removed",
    "pipeline_created",
    "pipeline_updated",
    "pipeline_deleted",
    "pipeline_run_started",
    "workflow_run_started",
    "workflow_run_cancelled",
    "workflow_run",
]


class Origin(Record):
    """Who made a change."""

    kind: Literal["user", "agent", "plugin", "system"]
    id: str | None = None
    """The account, the agent's name or the plugin's ID. None for Timon itself, and for an edit on disk."""


class PluginEvent(Record):
    name: PluginEventName
    origin: Origin
    snapshot: Any
    """The record as the facade gives it, from after the write, or from before a delete."""
    changed: list[str] = []
    """For an update: the snapshot's fields that differ, or `doc:FILE`."""
    previous_name: str | None = None
    """For a rename."""
    account: str | None = None
    """The account as which it is handled. None in a job."""
    missed: int = 0
    """How many events were dropped before this one, because the listeners fell behind."""


class TriggerOutline(Record):
    """Another's trigger."""

    id: str
    name: str
    enabled: bool
    source: TriggerSource
    owner: str
    plugin: str | None = None
    action_types: list[ActionType]
    webhook_hosts: list[str]


class PipelineOutline(Record):
    """Another's pipeline."""

    id: str
    name: str
    plugin: str | None = None
    step_count: int
    input_keys: list[str]


class PluginSkillFile(SkillFile):
    own: bool
    """The plugin created it."""
    system: bool
    """It ships with Timon."""


class BackendProfile(Record):
    name: str
    model: str | None = None
    thinking: str | None = None
    default: bool = False


class BackendOffer(Record):
    """A backend, with what an agent on it can be given."""

    name: str
    title: str
    installed: bool
    default: bool
    """An agent that names no backend gets it."""
    capabilities: Capabilities
    models: list[Model] = []
    profiles: list[BackendProfile] = []
    """The calling account's. A job has none."""
