"""Taking a backup's files out, into a folder of their own, and checking every one of them."""

import errno
import json
import os
import shutil
import time
import zipfile
from pathlib import Path

import duckdb

from timon_lab.daemon.store.formats import stored_format
from timon_lab.daemon.store.migrations import MIGRATIONS
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

from .archive import MANIFEST, damaged, is_link, newer, opened
from .contents import DATABASE, DATABASE_LOG, is_content

LINK_BYTES = 4096
MOVING = ("workspace", "missions", "workflows")
"""The folders of a home that rows name by their whole path."""
NAMING_PATHS = (
    ("agents", "settings"),
    ("projects", "settings"),
    ("missions", "cwd"),
    ("missions", "workspace"),
    ("tasks", "data"),
    ("workflow_nodes", "data"),
)


def leads_outside(name: str) -> bool:
    """Also true of a name that is not written in the one plain way, since it could pass for another."""
    return any(part in ("", ".", "..") for part in name.removesuffix("/").split("/"))


def unpack(path: Path, home: Home, folder: Path) -> None:
    """Into `folder`, which is empty, as the future contents of `home`."""
    with opened(path) as (archive, manifest):
        members = [each for each in archive.infolist() if each.filename != MANIFEST]
        for each in members:
            _require_harmless(path, each)
        _require_room(path, sum(each.file_size for each in members), folder)
        try:
            # Links last, so that no file is written through one.
            for each in sorted(members, key=is_link):
                _extract(path, archive, each, folder)
        except OSError as error:
            if error.errno in (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.EINVAL):
                raise damaged(path, f"{each.filename!r} does not fit among its other files") from None
            raise
    database = Home(folder).database
    if not (version := stored_format(database)):
        raise damaged(path, "its database cannot be read")
    if version > len(MIGRATIONS):
        raise newer(path, manifest.release)
    if manifest.home != str(home.root):
        try:
            _relocate(database, manifest.home, str(home.root))
        except duckdb.Error as error:
            raise damaged(path, str(error).partition("\n")[0]) from None


def _outside(path: Path, name: str) -> TimonError:
    return TimonError(
        "invalid",
        f"{path.name} is refused: {name!r} in it leads outside the home. Timon makes no such backup. "
        "Use another.",
    )


def _require_harmless(path: Path, member: zipfile.ZipInfo) -> None:
    name = member.filename.removesuffix("/")
    top = name.partition("/")[0].casefold()
    if leads_outside(member.filename) or (
        is_link(member) and ("/" not in name or top in (".store", ".vault"))
    ):
        raise _outside(path, name)
    if not is_content(top) or (top == ".store" and name not in (".store", DATABASE, DATABASE_LOG)):
        raise damaged(path, f"{name!r} does not belong in one")


def _require_room(path: Path, needed: int, folder: Path) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise TimonError(
            "quota",
            f"{path.name} unpacks to {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free. "
            "Free some space.",
        )


def _extract(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> None:
    target = folder / member.filename
    if is_link(member) and not target.parent.resolve().is_relative_to(folder.resolve()):
        raise _outside(path, member.filename)
    target.parent.mkdir(parents=True, exist_ok=True)
    permissions = member.external_attr >> 16 & 0o777
    if member.is_dir():
        target.mkdir(permissions | 0o700, exist_ok=True)
        return
    with archive.open(member) as source:
        if is_link(member):
            target.symlink_to(os.fsdecode(source.read(LINK_BYTES)))
            return
        with target.open("xb") as file:
            shutil.copyfileobj(source, file, 1 << 20)
    target.chmod(permissions | 0o400 if permissions else 0o600)
    changed = time.mktime((*member.date_time, 0, 0, -1))
    os.utime(target, (changed, changed))


def _relocate(database: Path, old: str, new: str) -> None:
    """The main orchestrator's working folder, for one, may be in the home."""
    with duckdb.connect(database, config={"enable_external_access": False}) as connection:
        columns = "SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = 'store'"
        present = set(connection.execute(columns).fetchall())
        for table, column in filter(present.__contains__, NAMING_PATHS):
            change = (
                f"UPDATE store.{table} SET {column} = replace({column}, $1, $2) WHERE contains({column}, $1)"
            )
            for top in MOVING:
                paths = (f"{old}/{top}", f"{new}/{top}")
                # JSON is stored both with and without escapes.
                spellings = (
                    [
                        [json.dumps(each, ensure_ascii=escaped)[1:-1] for each in paths]
                        for escaped in (True, False)
                    ]
                    if column in ("settings", "data")
                    else [list(paths)]
                )
                for before, after in dict(spellings).items():
                    connection.execute(change, [before, after])
