"""Plugins, as those who install and use them see them."""

from datetime import datetime
from typing import Any, Literal

from .base import Record

API_VERSION = 10
PluginState = Literal["disabled", "starting", "running", "blocked", "failed"]
PluginKind = Literal["folder", "package"]
SettingValue = bool | int | float | str


class PluginPermission(Record):
    name: str
    text: str
    sensitive: bool
    granted: bool
    """A person agreed to it when they installed the plugin."""


class PluginSetting(Record):
    name: str
    description: str
    default: SettingValue
    value: SettingValue
    secret: bool
    """Its value is the name of a secret in the vault, and the plugin is given that secret."""


class PluginFailure(Record):
    where: str
    """Such as `the timer sync`."""
    message: str
    count: int
    """How many times in a row."""
    at: datetime


class PluginOffer(Record):
    """What a manifest says. None of the plugin's code has run."""

    headline = ("id", "version", "description", "installed", "problem")

    id: str
    name: str
    version: str = ""
    description: str = ""
    kind: PluginKind
    source: str
    """The folder that it is copied from, or the Python package."""
    permissions: list[PluginPermission] = []
    skills: list[str] = []
    has_browser_half: bool = False
    installed: bool = False
    problem: str | None = None
    """Why it cannot be installed, or why it does not run."""


class Plugin(PluginOffer):
    headline = ("id", "version", "state", "description", "problem")

    enabled: bool
    state: PluginState
    failures: list[PluginFailure] = []
    """The handlers whose last run raised an error."""
    settings: list[PluginSetting] = []
    routes: list[str] = []
    tools: list[str] = []
    timers: list[str] = []
    revision: str
    """It changes whenever the plugin starts."""
    installed_by: str
    installed_at: datetime


class PluginReply(Record):
    value: Any
    """What the route returned."""


class PluginText(Record):
    text: str


class RemovedPlugin(Record):
    """What stays of it."""

    id: str
    routines: list[str]
    """They are switched off."""
    triggers: list[str]
    """They are switched off."""
