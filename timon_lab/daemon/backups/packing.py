"""Writing a backup. It gets its name only once all of it is on the disk."""

import os
import stat
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

import duckdb

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.store.database import Connection
from timon_lab.daemon.store.formats import stored_format
from timon_lab.home import Home
from timon_lab.model.backups import BackupReason
from timon_lab.model.version import __version__

from .archive import LAYOUT, MANIFEST, SUFFIX, Manifest
from .contents import DATABASE, DATABASE_LOG, top_entries, walk

BLOCK = 1 << 20
UNREADABLE_NAMED = 20
DRAFT = ".draft-"
EARLIEST, LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 0, 0, 0)


class Packer:
    def __init__(self, home: Home, archive: zipfile.ZipFile, manifest: Manifest) -> None:
        self._home, self._archive, self.manifest = home, archive, manifest
        self.may_go_on: Callable[[], None] = lambda: None
        """Asked between blocks. It raises to abandon the backup."""
        self.path = Path()
        """Known at the end."""

    def count_rows(self, connection: Connection) -> None:
        agents = "SELECT count(*) FROM store.agents WHERE deleted_at IS NULL"
        both = f"SELECT ({agents}), (SELECT count(*) FROM store.missions)"
        [(self.manifest.agents, self.manifest.missions)] = connection.execute(both).fetchall()

    def add_tree(self, name: str) -> None:
        for each, path in walk(self._home, name, self._note_unreadable):
            self.add(each, path)

    def add(self, name: str, path: Path) -> None:
        """A file that has just been deleted is left out, as are sockets and pipes."""
        self.may_go_on()
        try:
            name.encode()
            found = path.lstat()
            target = os.fsencode(path.readlink()) if stat.S_ISLNK(found.st_mode) else b""
            source = path.open("rb") if stat.S_ISREG(found.st_mode) else None
        except (FileNotFoundError, NotADirectoryError):
            return
        except (PermissionError, UnicodeEncodeError):
            self._note_unreadable(name)
            return
        is_folder = stat.S_ISDIR(found.st_mode)
        changed = min(max(time.localtime(found.st_mtime)[:6], EARLIEST), LATEST)
        member = zipfile.ZipInfo(name + "/" * is_folder, changed)
        member.external_attr, member.file_size = (found.st_mode & 0xFFFF) << 16, found.st_size
        if source:
            with source:
                self._copy(source, member)
        elif is_folder or target:
            self._archive.writestr(member, target)

    def _copy(self, source: BinaryIO, member: zipfile.ZipInfo) -> None:
        # The quickest level. Before Python 3.13 it has no public name.
        member.compress_type, member._compresslevel = zipfile.ZIP_DEFLATED, 1  # type: ignore[attr-defined]
        # No more than it had at first, or a log that keeps growing would never end.
        left = member.file_size
        with self._archive.open(member, "w") as target:
            while block := source.read(min(BLOCK, left)):
                self.may_go_on()
                left -= target.write(block)

    def _note_unreadable(self, name: str) -> None:
        if len(self.manifest.unreadable) < UNREADABLE_NAMED:
            self.manifest.unreadable.append(name.encode(errors="replace").decode())


def free_name(folder: Path, moment: datetime, reason: BackupReason) -> str:
    stem = f"{moment:%Y%m%d-%H%M%S}-{reason}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not (folder / f"{name}{SUFFIX}").exists())


@contextmanager
def packing(
    home: Home, folder: Path, reason: BackupReason, format: int | None, name: str | None = None
) -> Iterator[Packer]:
    skills = sum(not each.name.startswith(".") and each.is_dir() for each in home.skills.glob("*"))
    manifest = Manifest(
        layout=LAYOUT,
        format=format,
        release=__version__,
        created_at=now(),
        reason=reason,
        home=str(home.root),
        skills=skills,
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=folder, prefix=DRAFT)
    try:
        with os.fdopen(handle, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                yield (packer := Packer(home, archive, manifest))
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            file.flush()
            os.fsync(handle)
        packer.path = folder / f"{name or free_name(folder, manifest.created_at, reason)}{SUFFIX}"
        Path(draft).replace(packer.path)
        sync_folder(folder)
    finally:
        Path(draft).unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def pack_at_rest(
    home: Home, reason: BackupReason, *, files_in: Home | None = None, name: str | None = None
) -> Packer:
    """The caller holds the home, and its database is closed, so even a damaged one is copied as it is."""
    source = files_in or home
    with packing(source, home.backups, reason, stored_format(source.database), name) as packer:
        packer.manifest.home = str(home.root)
        if packer.manifest.format:
            with duckdb.connect(source.database, read_only=True) as connection:
                packer.count_rows(connection)
        for each in (DATABASE, DATABASE_LOG):
            packer.add(each, (source.root / each).resolve())
        for each in top_entries(source):
            packer.add_tree(each)
    return packer
