from typing import Annotated, Any

from pydantic import ConfigDict, Field

from .agents import PermissionMode
from .base import Record

Command = Annotated[list[Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]], Field(min_length=1)]


class CustomLauncher(Record):
    """An entry of `TimonPolicy.launchers`."""

    model_config = ConfigDict(extra="forbid")

    command: Command
    url: Annotated[str, Field(pattern=r"^https?://[^\s/]\S*$")] | None = None
    description: str = ""


class ProvidedBackend(Record):
    """An entry of `TimonPolicy.backends`: an ACP program's `command`, or a chat endpoint's `url`."""

    model_config = ConfigDict(extra="forbid")

    command: Command | None = None
    url: str | None = None
    models: list[str] = []
    secret: str | None = None
    opencode: bool = False


class Launcher(Record):
    """What can wrap an agent's process."""

    headline = ("name", "required", "description", "problem")

    name: str
    description: str
    required: bool = False
    """The operator's policy runs every agent through it."""
    problem: str | None = None
    """Why it cannot start an agent here."""


class PolicySetting(Record):
    name: str
    value: Any
    meaning: str


class Policy(Record):
    """What the operator has decided for everyone. Nothing in Timon changes it."""

    settings: list[PolicySetting]
    """Those that differ from their defaults."""
    files: list[str]
    """The configuration files that they come from."""
    highest_permission_mode: PermissionMode
    max_concurrent_missions: int | None
    adds_backends: bool
    """Whether people may add backends of their own."""
    launchers: list[Launcher]
    library_problems: list[str]
    """Why some of the library's agents were left out."""
