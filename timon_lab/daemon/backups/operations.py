import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import FolderPath, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.store.export import require_folder
from timon_lab.model.backups import Backup, Restoration, Retention
from timon_lab.model.errors import TimonError

from . import restoring, shelf
from .live import Backups


def _require_superadmin(caller: Principal, doing: str) -> None:
    """A backup has the vault's key, and every account's rights and history."""
    if not caller.superadmin:
        raise TimonError(
            "forbidden",
            f"Only a superadmin may {doing}, and {caller.name} is not one. Ask the server's owner.",
        )


class BackupOperations:
    def __init__(self, backups: Backups, missions: Missions, reopen: Callable[[], None]) -> None:
        self._backups, self._missions, self._reopen = backups, missions, reopen
        self._home, self._policy = backups.around.home, backups.around.policy

    @operation("backup.create", right="daemon:manage", writes=True)
    async def create(self, caller: Principal, *, folder: FolderPath | None = None) -> Backup:
        """Back up the home now, while agents go on working.

        The file goes among the home's backups, or into `folder`. It holds the vault and its key, so keep it
        private.
        """
        if folder is None:
            return await self._backups.create("manual")
        _require_superadmin(caller, "write a backup to another folder")
        if (
            Path(folder).is_absolute()
            and "\0" not in folder
            and Path(folder).resolve().is_relative_to(self._home.root)
        ):
            raise TimonError("invalid", f"{folder} is in the home. Name a folder outside it, or none.")
        return await self._backups.create("manual", await asyncio.to_thread(require_folder, folder))

    @operation("backup.list", right="daemon:manage")
    async def list_all(self, caller: Principal) -> list[Backup]:
        """List the home's backups, the latest first."""
        return await asyncio.to_thread(shelf.listed, self._home)

    @operation("backup.delete", right="daemon:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete one of the home's backups for good."""
        _require_superadmin(caller, "delete a backup")
        async with self._backups.changing:
            await asyncio.to_thread(lambda: Path(shelf.named(self._home, name).path).unlink())
        self._backups.announce()

    @operation("backup.restore", right="daemon:manage", writes=True)
    async def restore(self, caller: Principal, backup: Annotated[str, Field(max_length=4096)]) -> Restoration:
        """Put the home back as it was in a backup, given by its name or by a file's whole path.

        What the home holds now becomes a backup, so a restore can be undone. It is refused while a turn runs.
        """
        _require_superadmin(caller, "restore a backup")
        async with self._backups.changing:
            self._missions.require_running()
            if turns := self._missions.running_turns:
                raise TimonError(
                    "conflict",
                    f"Agents are working ({turns} running). Wait for them, or run `timon stop-all`.",
                )
            path = await asyncio.to_thread(shelf.located, self._home, backup)
            restoration = await asyncio.to_thread(restoring.stage, self._home, path)
            self._missions.refuse_new_work()
            self._reopen()
        return restoration

    @operation("backup.retention", right="agents:read")
    async def retention(self, caller: Principal) -> Retention:
        """Show for how many days this server keeps backups, trash and history. Its operator sets that."""
        return Retention(**{name: getattr(self._policy, name) for name in Retention.model_fields})
