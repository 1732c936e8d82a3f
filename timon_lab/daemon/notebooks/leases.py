"""Keeps hold of an agent's run in the user's kernel, which the daemon reaches only through a tab.

The kernel interrupts that run, and no other, once its lease is gone. That needs neither tab nor daemon.
"""

import asyncio
import shutil
from pathlib import Path

import psutil

from timon_lab.daemon.core.clock import new_id
from timon_lab.home import Home

PULSE_SECONDS = 0.1


def _folder(home: Home) -> Path:
    return home.root / ".runs"


def end_all(home: Home) -> None:
    shutil.rmtree(_folder(home), ignore_errors=True)


class Lease:
    def __init__(self, home: Home) -> None:
        self.home = home.root
        self.path = _folder(home) / new_id()
        self.holder = self.path.with_suffix(".pid")
        """The kernel keeps its process ID here while the cell runs."""

    @property
    def held(self) -> bool:
        try:
            return bool(psutil.Process(int(self.holder.read_text())).status() != psutil.STATUS_ZOMBIE)
        except (OSError, ValueError, psutil.Error):
            return False

    def grant(self) -> None:
        self.path.parent.mkdir(exist_ok=True)
        self.path.touch()

    def revoke(self) -> None:
        self.path.unlink(missing_ok=True)

    def discard(self) -> None:
        self.revoke()
        self.holder.unlink(missing_ok=True)

    async def released(self) -> None:
        while self.held:
            await asyncio.sleep(PULSE_SECONDS)
