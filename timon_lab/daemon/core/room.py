"""Telling that the disk is full, and that it has room again."""

import asyncio
import errno
import os
import shutil
import tempfile
from pathlib import Path

ROOM_MB = 50
"""Enough to fold the database's log into it."""
LOOK_SECONDS = 1.0


def lacks_room(error: BaseException) -> bool:
    """By its words, as DuckDB gives no number."""
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def _has_room(folder: Path) -> bool:
    try:
        # A home that could not be made.
        folder = next(each for each in (folder, *folder.parents) if each.exists())
        if shutil.disk_usage(folder).free < ROOM_MB * 1_000_000:
            return False
        # Only writing shows a quota.
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.writelines([os.urandom(1_000_000)] * ROOM_MB)
            probe.flush()
            os.fsync(probe.fileno())
    except OSError:
        return False
    return True


async def until_room(folder: Path) -> None:
    while not await asyncio.to_thread(_has_room, folder):
        await asyncio.sleep(LOOK_SECONDS)
