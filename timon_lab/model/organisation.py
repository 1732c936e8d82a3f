from datetime import datetime

from pydantic import ConfigDict

from .agents import PermissionMode
from .base import Record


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


class Project(Record):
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
    agents: list[str] = []
    owner: str
    created_at: datetime
