"""The backups in a home's folder: listing, finding and pruning them. None of it needs a daemon."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.home import Home, typed_path
from timon_lab.model.backups import Backup
from timon_lab.model.errors import TimonError

from .archive import SUFFIX, described

AUTOMATIC = ("nightly", "migration")
ALWAYS_KEPT = 3
"""Of the automatic ones, so that after a long stop the only backup is not that of a damaged home."""


def listed(home: Home) -> list[Backup]:
    """The latest first."""
    found = []
    for path in home.backups.glob(f"*{SUFFIX}"):
        with suppress(FileNotFoundError):
            if path.is_file() and not path.name.startswith("."):
                found.append(described(path))
    return sorted(found, key=lambda each: each.created_at, reverse=True)


def named(home: Home, name: str) -> Backup:
    backups, wanted = listed(home), name.strip().casefold().removesuffix(SUFFIX)
    for each in backups:
        if each.name.casefold() == wanted:
            return each
    hint = did_you_mean(name, [each.name for each in backups]) or " `timon backup list` shows them."
    raise TimonError("not_found", f"There is no backup {name!r}.{hint}")


def located(home: Home, backup: str) -> Path:
    """By its name or its whole path."""
    if "\0" in backup or not (path := typed_path(backup)).is_absolute():
        return Path(named(home, backup).path)
    if path.is_dir():
        raise TimonError("invalid", f"{path} is a folder. Name one backup's {SUFFIX} file.")
    if not path.is_file():
        raise TimonError("not_found", f"There is no file {path}. Check the path.")
    # A process that opens its database a second time loses its lock on it.
    if any(path.samefile(each) for each in home.database.parent.glob("*")):
        raise TimonError("invalid", f"{path} is the home's database. Name a backup's {SUFFIX} file.")
    return path


def expired(
    backups: Sequence[Backup], moment: datetime, days: int | None, manual_days: int | None
) -> list[Backup]:
    """`backups` has the latest first. One that cannot be read may be a newer release's, so it stays."""
    good = [each for each in backups if each.problem is None]
    automatic = [each for each in good if each.reason in AUTOMATIC][ALWAYS_KEPT:]
    manual = [each for each in good if each.reason not in AUTOMATIC]
    return [
        each
        for kind, limit in ((automatic, days), (manual, manual_days))
        for each in kind
        if limit is not None and moment - each.created_at > timedelta(limit)
    ]
