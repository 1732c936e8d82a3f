from datetime import datetime
from typing import Any, Literal

from .base import Record

DocChange = Literal["created", "edited", "deleted", "restored"]
SettingsChange = Literal["created", "edited", "renamed", "restored", "imported"]


class DocVersion(Record):
    """One save of a doc."""

    headline = ("file", "version", "change", "author", "saved_at", "size")

    file: str
    version: int
    """Counted per file, from 1."""
    change: DocChange
    author: str | None
    """An account or an agent. None for a change made outside Timon."""
    saved_at: datetime
    size: int
    masked: bool
    """It held a secret, which is kept as `***`."""


class DocVersionText(DocVersion):
    text: str
    """For a deletion, what was deleted."""


class ChangedSetting(Record):
    setting: str
    before: Any
    after: Any


class SettingsVersion(Record):
    """One change of an agent's settings."""

    headline = ("version", "change", "author", "saved_at", "summary")

    version: int
    change: SettingsChange
    author: str
    saved_at: datetime
    summary: str
    changes: list[ChangedSetting]
