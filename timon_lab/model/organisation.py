from datetime import datetime
from typing import Literal

from pydantic import ConfigDict

from .agents import PermissionMode
from .base import Record
from .stages import Column

Autonomy = Literal["edit", "run", "bypass"]
MergeDelivery = Literal["merge", "pull_request"]


class RoleDefaults(Record):
    """What a new agent with a role gets for the settings that it is not given."""

    model_config = ConfigDict(extra="forbid")

    backend: str | None = None
    model: str | None = None
    thinking: str | None = None
    profile: str | None = None
    permission_mode: PermissionMode | None = None
    allowed_tools: list[str] | None = None
    denied_tools: list[str] | None = None


class Role(RoleDefaults):
    headline = ("name", "icon", "builtin", "modified", "permission_mode", "description")
    model_config = ConfigDict(extra="ignore")

    name: str
    description: str = ""
    prompt: str = ""
    icon: str = ""
    """An emoji, or a letter or two."""
    colour: str = "#607d8b"
    builtin: bool = False
    modified: bool = False
    """It is built in, and its prompt is not the shipped one."""
    agents: list[str] = []
    """Those that have it."""


class PipelineSettings(Record):
    autonomy: Autonomy = "run"
    """What a task's agents do in its worktree without a card: edit files, also run commands, or anything."""
    setup: str | None = None
    """The command that is run in each new worktree."""
    copy_files: list[str] = []
    """Patterns of files, such as `.env`, to copy from the folder into each new worktree."""
    check: str | None = None
    """The command that must pass before a review, and on the merged result."""
    command_seconds: int = 1800
    """How long the set-up and the check may take."""
    concurrent_tasks: int = 4
    approval: bool = False
    """A person approves each merge."""
    merger_always: bool = False
    """The merger sees clean merges too."""
    delivery: MergeDelivery = "merge"


class Project(PipelineSettings):
    headline = ("name", "folder", "base", "agents", "description")

    name: str
    description: str = ""
    folder: str
    base: str | None = None
    """The branch that work starts from."""
    picture: str | None = None
    """The version of its picture."""
    role_defaults: dict[str, RoleDefaults] = {}
    """By role. They come before the role's own."""
    pinned: dict[str, str] = {}
    """The agent that holds each role."""
    columns: list[Column] = []
    """Those that it has added to its board, from left to right."""
    agents: list[str] = []
    owner: str
    created_at: datetime


class Pole(Record):
    """A group of projects. It gives nobody any right."""

    headline = ("name", "lead", "projects", "colour")

    id: str
    name: str
    colour: str
    lead: str | None = None
    projects: list[str] = []


class Team(Record):
    """A set of agents. Each messages only its teams, its lead and the main orchestrator."""

    headline = ("name", "agents")

    id: str
    name: str
    agents: list[str] = []


class TreeNode(Record):
    """A pole, a project or an agent, at its place in the organisation."""

    headline = ("depth", "kind", "name", "reports_to", "teams")

    id: str
    kind: Literal["pole", "project", "agent"]
    name: str
    parent_id: str | None = None
    depth: int = 0
    lead: str | None = None
    """A pole's lead, or the orchestrator that tops a project."""
    colour: str | None = None
    """A pole's."""
    role: str | None = None
    reports_to: str | None = None
    """Not always the agent above it: a project's orchestrator also tops those that have no lead there."""
    teams: list[str] = []
    main: bool = False
