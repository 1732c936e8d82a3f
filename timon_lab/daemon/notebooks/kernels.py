"""The kernels that Timon has started: one for each notebook that a mission or a person runs."""

import asyncio
import shutil
from pathlib import Path

from timon_lab.daemon.launchers.sandbox import Sandbox
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.model.errors import TimonError

from .cells import Place
from .files import DEFAULT_KERNEL
from .kernel import Kernel

IDLE_SECONDS = 600.0
MOST = 16


class Kernels:
    def __init__(self, around: Surroundings, idle_seconds: float = IDLE_SECONDS, most: int = MOST) -> None:
        self._around, self._idle_seconds, self._most = around, idle_seconds, most
        self._current: dict[tuple[str, Path], Kernel] = {}
        self._all: set[Kernel] = set()
        self._choosing = asyncio.Lock()
        # Hidden, so that Jupyter does not serve the kernels' keys. What is there was left by a crash.
        self._folder = around.home.root / ".kernels"
        shutil.rmtree(self._folder, ignore_errors=True)

    async def has(self, place: Place, name: str) -> bool:
        kernel = self._current.get(place.key)
        return kernel is not None and kernel.name == (name or DEFAULT_KERNEL["name"]) and await kernel.alive()

    async def at(self, place: Place, name: str, sandbox: Sandbox | None = None) -> tuple[Kernel, bool]:
        """The place's kernel, and whether it is new."""
        name = name or DEFAULT_KERNEL["name"]
        async with self._choosing:
            self._current = {key: each for key, each in self._current.items() if await each.alive()}
            if (kernel := self._current.get(place.key)) and kernel.name == name:
                return kernel, False
            if kernel:
                kernel.end()
            elif len(self._current) >= self._most:
                self._make_room()
            started = Kernel(self._around, place, name, self._folder, self._idle_seconds, sandbox=sandbox)
            self._current[place.key] = started
            self._all.add(started)
            started.life.add_done_callback(lambda _: self._all.discard(started))
            return started, True

    async def close(self) -> None:
        for kernel in self._all:
            kernel.end()
        await asyncio.gather(*(kernel.life for kernel in self._all), return_exceptions=True)

    def _make_room(self) -> None:
        idle = [each for each in self._current.values() if not each.users]
        if not idle:
            raise TimonError(
                "quota", f"{self._most} notebooks are running cells. Try again when one is done."
            )
        min(idle, key=lambda each: each.used_at).end()
