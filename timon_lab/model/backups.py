from datetime import datetime
from typing import Literal

from .base import Record

BackupReason = Literal["nightly", "migration", "manual", "restore"]


class Backup(Record):
    """One file that holds a Timon home as it was at one moment."""

    headline = ("name", "created_at", "reason", "size", "agents", "skills", "missions", "problem")

    name: str
    path: str
    size: int
    """In bytes."""
    created_at: datetime
    reason: BackupReason | None = None
    """`migration` is from before an upgrade changed the home, and `restore` is what a restore replaced."""
    release: str | None = None
    """Of Timon Lab, which made it."""
    agents: int | None = None
    skills: int | None = None
    missions: int | None = None
    unreadable: list[str] = []
    """The first of the files that could not be read, and that it lacks."""
    problem: str | None = None
    """Why it cannot be restored."""


class Restoration(Record):
    backup: Backup
    home: str
    replaced: str | None = None
    """The backup that keeps what the home held before, or a folder if no backup could hold it all."""
    needs_restart: bool = False
    """A server that could not open the home still holds it, so its next start does the rest."""


class Retention(Record):
    """How many days things are kept. None stands for no limit."""

    nightly_backup: bool
    backup_days: int | None
    manual_backup_days: int | None
    trash_days: int | None
    history_days: int | None
