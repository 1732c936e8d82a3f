"""A backup's file: a ZIP archive of the home's files, with a manifest."""

import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from timon_lab.daemon.store.migrations import MIGRATIONS
from timon_lab.model.backups import Backup, BackupReason
from timon_lab.model.errors import TimonError

from .contents import DATABASE

MANIFEST = "timon-backup.json"
MANIFEST_BYTES = 1_000_000
LAYOUT = 1
SUFFIX = ".zip"
# What `zipfile` raises for bytes that are not what it wrote. RuntimeError is for a password.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


class Stamp(BaseModel):
    """The part of a manifest that every release can read."""

    layout: int
    """Of the archive."""
    format: int | None
    """Of its database. None if that could not be read."""
    release: str


class Manifest(Stamp):
    created_at: AwareDatetime
    reason: BackupReason
    home: str
    agents: int | None = None
    skills: int | None = None
    missions: int | None = None
    unreadable: list[str] = []


def damaged(path: Path, why: object) -> TimonError:
    return TimonError(
        "invalid", f"{path.name} is damaged, or is not a Timon backup: {why}. Use another backup."
    )


def newer(path: Path, release: str) -> TimonError:
    return TimonError(
        "invalid",
        f"{path.name} holds a newer release's home (made by {release}). Upgrade Timon Lab to restore it.",
    )


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Raises if its index shows that this release cannot restore it, or if it proves damaged later."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive, _manifest(path, archive)
    except DAMAGE as error:
        raise damaged(path, str(error).rstrip(".") or "it ends too soon") from None


def _manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    for needed in (MANIFEST, DATABASE):
        if needed not in archive.NameToInfo:
            raise damaged(path, f"it has no {needed}")
    with archive.open(MANIFEST) as file:
        text = file.read(MANIFEST_BYTES).decode("utf-8-sig")
    try:
        stamp = Stamp.model_validate_json(text)
        if stamp.layout > LAYOUT or (stamp.format or 0) > len(MIGRATIONS):
            raise newer(path, stamp.release)
        return Manifest.model_validate_json(text)
    except ValidationError:
        raise damaged(path, f"its {MANIFEST} cannot be read") from None


def is_link(member: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(member.external_attr >> 16)


def described(path: Path) -> Backup:
    found = path.stat()
    return _described(path, found.st_size, found.st_mtime_ns)


# An index with many files takes a while to read, and a page lists the backups often.
@lru_cache(256)
def _described(path: Path, size: int, changed_ns: int) -> Backup:
    changed_at = datetime.fromtimestamp(changed_ns / 1e9, UTC)
    backup = Backup(name=path.stem, path=str(path), size=size, created_at=changed_at)
    try:
        with opened(path) as (_, manifest):
            update = manifest.model_dump(include=set(Backup.model_fields))
            if manifest.format is None:
                update["problem"] = "Its database could not be read when it was made. Unzip it for its files."
    except TimonError as error:
        update = {"problem": error.message}
    except OSError as error:
        update = {"problem": damaged(path, error.strerror).message}
    return backup.model_copy(update=update)
