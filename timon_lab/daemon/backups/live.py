"""Backing up a home while its daemon works."""

import asyncio
import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.store.database import Connection
from timon_lab.daemon.store.migrations import MIGRATIONS
from timon_lab.model.backups import Backup, BackupReason
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .archive import described
from .contents import DATABASE, sections
from .packing import packing

RESERVE = 100_000_000
"""Bytes that a backup leaves free, since on a full disk the daemon has to stop its agents."""


def _require_room(folder: Path, needed: int = 0) -> None:
    if shutil.disk_usage(folder).free < needed + RESERVE:
        raise OSError(errno.ENOSPC, f"It would leave under {RESERVE / 1e6:.0f} MB free")


class Backups:
    def __init__(self, around: Surroundings) -> None:
        self.around, self._home = around, around.home
        self.changing = asyncio.Lock()

    async def create(self, reason: BackupReason, folder: Path | None = None) -> Backup:
        """Writers never wait for it. Changes to agents and skills do, while their files are read."""
        around, loop = self.around, asyncio.get_running_loop()
        files_read = loop.create_future()

        def write(cursor: Connection) -> Backup:
            def let_go() -> None:
                loop.call_soon_threadsafe(files_read.set_result, None)

            return described(self._write(cursor, reason, folder or self._home.backups, let_go))

        async with self.changing:
            async with around.agents.changing, around.skills.changing:
                writing = in_background(around.store.run_query(write))
                try:
                    await asyncio.wait([files_read, writing], return_when=asyncio.FIRST_COMPLETED)
                except asyncio.CancelledError:
                    writing.cancel()
                    raise
            try:
                backup = await writing
            except (duckdb.Error, OSError) as error:
                around.store.require_open()
                reason_given = str(error).partition("\n")[0].rstrip(".")
                raise TimonError(
                    "unavailable",
                    f"The backup failed: {reason_given}. Check the disk's free space and permissions, and "
                    "try again when no heavy query runs.",
                ) from None
        self.announce()
        return backup

    def announce(self) -> None:
        self.around.events.publish(ChangedEvent(topic="backups"))

    def _write(
        self, cursor: Connection, reason: BackupReason, folder: Path, let_go: Callable[[], None]
    ) -> Path:
        home, copy = self._home, self._home.database_copy

        def may_go_on() -> None:
            self.around.store.require_open()
            _require_room(folder)

        # In case the last one was interrupted at its very end.
        cursor.execute("DETACH DATABASE IF EXISTS backup")
        shutil.rmtree(copy.parent, ignore_errors=True)
        _require_room(home.database.parent, home.database.stat().st_size)
        copy.parent.mkdir(mode=0o700)
        try:
            with packing(home, folder, reason, len(MIGRATIONS)) as packer:
                packer.may_go_on = may_go_on
                with attached(cursor, copy):
                    # Its first read fixes the moment that the whole transaction sees.
                    packer.count_rows(cursor)
                    missions = {key for (key,) in cursor.execute("SELECT id FROM store.missions").fetchall()}
                    tied, rest = sections(home, missions)
                    for name in tied:
                        packer.add_tree(name)
                    let_go()
                    [(source,)] = cursor.execute("SELECT current_database()").fetchall()
                    cursor.execute(f'COPY FROM DATABASE "{source}" TO backup')
                for name in rest:
                    packer.add_tree(name)
                packer.add(DATABASE, copy)
        finally:
            shutil.rmtree(copy.parent, ignore_errors=True)
        return packer.path


@contextmanager
def attached(cursor: Connection, path: Path) -> Iterator[None]:
    """A new database named `backup`, within one transaction. Afterwards its file is complete."""
    quoted = str(path).replace("'", "''")
    cursor.execute(f"ATTACH '{quoted}' AS backup")
    try:
        cursor.begin()
        yield
        cursor.commit()
        cursor.execute("CHECKPOINT backup")
    finally:
        with suppress(duckdb.TransactionException):
            cursor.rollback()
        # On a cursor of its own, since this one may be being interrupted.
        with cursor.cursor() as other:
            other.execute("DETACH backup")
