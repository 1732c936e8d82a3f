"""The nightly backup, and the nightly clean-up that applies the operator's retention."""

import asyncio
import zlib
from datetime import datetime, timedelta
from pathlib import Path

from timon_lab.daemon.agents.trash import Trash
from timon_lab.daemon.automations.system import SystemRoutine
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.wording import counted
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.repos.removal import erase
from timon_lab.home import Home

from .erasing import erase_history
from .live import Backups
from .shelf import expired, listed

BACKUP_ID, CLEAN_UP_ID = "nightly-backup", "nightly-clean-up"


def own_minute(home: Home, name: str) -> int:
    """So that the servers of one Hub do not all go to its disk at once."""
    return zlib.crc32(f"{name}:{home.root}".encode(errors="replace")) % 60


class Nightly:
    def __init__(self, backups: Backups, kanban: Kanban) -> None:
        self._backups, self._kanban, self._around = backups, kanban, backups.around

    def routines(self, minute: int) -> list[SystemRoutine]:
        cron = f"{minute} 3 * * *"
        backup = SystemRoutine(BACKUP_ID, "Nightly backup", "Backs up this home.", cron, self.back_up)
        about = "Deletes the backups, trash and history that are older than this server keeps them."
        clean_up = SystemRoutine(CLEAN_UP_ID, "Nightly clean-up", about, cron, lambda: self.clean_up(now()))
        return [backup, clean_up] if self._around.policy.nightly_backup else [clean_up]

    async def back_up(self) -> str:
        backup = await self._backups.create("nightly")
        lack = (
            f", without files that cannot be read, such as {backup.unreadable[0]}"
            if backup.unreadable
            else ""
        )
        return f"Made {backup.name}{lack}."

    async def clean_up(self, moment: datetime) -> str:
        around, policy = self._around, self._around.policy
        async with self._backups.changing:
            backups = await asyncio.to_thread(listed, around.home)
            old = expired(backups, moment, policy.backup_days, policy.manual_backup_days)
            for each in old:
                await asyncio.to_thread(erase, Path(each.path))
        self._backups.announce()
        await Trash(around.agents).expire()
        done = [f"Deleted {counted(len(old), 'backup')}"]
        if policy.trash_days:
            folders = await asyncio.to_thread(
                _empty_trash, around.home, moment - timedelta(policy.trash_days)
            )
            done.append(f"deleted {counted(folders, 'folder')} from the trash")
        if policy.history_days:
            erased = await erase_history(self._kanban, moment - timedelta(policy.history_days))
            done.append(f"erased {counted(erased, 'conversation')}")
        return ", ".join(done) + "."


def _empty_trash(home: Home, cutoff: datetime) -> int:
    """Deleted skills, and what was rescued from worktrees. Moving a folder there sets its `st_ctime`."""
    shelves = [each for each in (home.trash / "skills", home.trash / "worktrees") if not each.is_symlink()]
    old = [
        each for shelf in shelves for each in shelf.glob("*") if each.lstat().st_ctime < cutoff.timestamp()
    ]
    for each in old:
        erase(each)
    return len(old)
