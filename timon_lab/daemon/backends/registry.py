"""The backends of one home: those that ship with Timon, and those that people added."""

import asyncio
import re
import shutil
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.home import Home
from timon_lab.model.backends import Backend, Check, Model
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .acp.driver import AcpDriver
from .builtin import builtin_drivers
from .managed import ManagedDriver
from .model_cache import ModelCache
from .probes import check_driver
from .profiles.custom import Custom

T = TypeVar("T")
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class Backends:
    def __init__(self, home: Home, store: Store, events: EventStream) -> None:
        self._home = home
        self._store = store
        self._events = events
        self._drivers = builtin_drivers(home)
        self._models = ModelCache(home)
        self._changing = asyncio.Lock()
        self._running: set[asyncio.Task[Any]] = set()

    async def load(self) -> None:
        for row in await self._store.rows("SELECT name, command FROM store.backends ORDER BY name"):
            self._drivers[row["name"]] = AcpDriver(Custom(self._home, row["name"], row["command"]))

    def get(self, name: str) -> ManagedDriver:
        if name not in self._drivers:
            known = ", ".join(self._drivers)
            raise TimonError("not_found", f"There is no backend named {name!r}. Choose one of: {known}.")
        return self._drivers[name]

    def describe_all(self) -> list[Backend]:
        return [driver.describe() for driver in self._drivers.values()]

    def default_name(self) -> str:
        return min(
            self.describe_all(), key=lambda each: (not each.installed, not each.capabilities.has_model)
        ).name

    async def add(self, name: str, command: list[str]) -> Backend:
        if not NAME.fullmatch(name):
            raise TimonError(
                "invalid", f"{name!r} cannot name a backend. Use up to 64 lowercase letters, digits, - and _."
            )
        _require_runnable(command)
        async with self._changing:
            if name in self._drivers:
                raise TimonError(
                    "conflict", f"There is a backend named {name!r} already. Choose another name."
                )
            await self._store.execute("INSERT INTO store.backends VALUES (?, ?)", [name, command])
            self._drivers[name] = AcpDriver(Custom(self._home, name, command))
        await self._changed(name)
        return self.get(name).describe()

    async def remove(self, name: str) -> None:
        async with self._changing:
            if self.get(name).describe().builtin:
                raise TimonError(
                    "invalid", f"{name} ships with Timon. Only a backend you added can be removed."
                )
            await self._store.execute("DELETE FROM store.backends WHERE name = ?", [name])
            del self._drivers[name]
        await self._changed(name)

    async def install(self, name: str) -> Backend:
        driver = self.get(name)

        async def install_and_announce() -> None:
            await driver.install()
            await self._changed(name)

        await self._until_closed(install_and_announce())
        return driver.describe()

    async def models(self, name: str, *, refresh: bool = False) -> list[Model]:
        return await self._until_closed(self._models.models(self.get(name), refresh=refresh))

    async def check(self, name: str) -> list[Check]:
        return await self._until_closed(check_driver(self._home, self.get(name)))

    async def checks(self) -> list[Check]:
        found = await asyncio.gather(*map(self.check, self._drivers))
        return [check for checks in found for check in checks]

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _changed(self, name: str) -> None:
        await self._models.forget(name)
        self._events.publish(ChangedEvent(topic="backends"))

    async def _until_closed(self, work: Coroutine[Any, Any, T]) -> T:
        """Work that has started a process goes on if its caller leaves, and ends with the daemon."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        await asyncio.wait([task])
        if task.cancelled():
            raise TimonError("unavailable", "The daemon is stopping. Try again once it has started.")
        return task.result()


def _require_runnable(command: list[str]) -> None:
    if not command or any("\0" in word for word in command):
        raise TimonError(
            "invalid", "Give the program and its arguments: timon backend add NAME -- COMMAND..."
        )
    program = command[0]
    if "/" in program and not Path(program).is_absolute():
        raise TimonError(
            "invalid", f"Give {program} as an absolute path: it is started in each agent's folder."
        )
    if shutil.which(program) is None:
        raise TimonError(
            "invalid",
            f"{program!r} is not a program on the daemon's PATH. Give its absolute path, "
            "and each argument as a word of its own.",
        )
