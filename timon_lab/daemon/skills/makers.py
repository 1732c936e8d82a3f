"""Which plugin created a skill. It is not in the skill's folder, so that a copy of that is nobody's."""

import asyncio
from pathlib import Path

from timon_lab.daemon.store.database import Store


class Makers:
    def __init__(self, store: Store, root: Path) -> None:
        self._store, self._root = store, root
        self._plugins: dict[str, str] = {}

    async def load(self) -> None:
        rows = await self._store.rows("FROM store.skill_makers")
        self._plugins = {row["skill"]: row["plugin"] for row in rows}

    def of(self, skill: str) -> str | None:
        return self._plugins.get(skill)

    async def record(self, skill: str, plugin: str) -> None:
        """Once its folder is there."""
        await self._store.execute("INSERT OR REPLACE INTO store.skill_makers VALUES (?, ?)", [skill, plugin])
        self._plugins[skill] = plugin

    async def forget_gone(self) -> None:
        """A later skill with the same ID is another."""
        if not (known := list(self._plugins)):
            return
        for skill in await asyncio.to_thread(lambda: [it for it in known if not (self._root / it).exists()]):
            self._plugins.pop(skill, None)
            await self._store.execute("DELETE FROM store.skill_makers WHERE skill = ?", [skill])
