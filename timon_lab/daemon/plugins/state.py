"""What a plugin keeps between starts."""

import asyncio
import json
from collections.abc import Coroutine
from typing import Any, TypeVar

from pydantic_core import to_json

from timon_lab.daemon.store.database import Store
from timon_lab.model.errors import TimonError

from .line import Line

T = TypeVar("T")

KEY_LENGTH, VALUE_BYTES, MOST_KEYS = 200, 1_000_000, 10_000


class State:
    """JSON values by key, in Timon's database, and so in its backups. They are shared by all accounts."""

    def __init__(self, store: Store, line: Line) -> None:
        self._store, self._line, self._daemon = store, line, asyncio.get_running_loop()
        self._adding = asyncio.Lock()

    async def get(self, key: str, default: Any = None) -> Any:
        query = "SELECT value FROM store.plugin_state WHERE plugin_id = ? AND key = ?"
        rows = await self._on_daemon(self._store.rows(query, [self._line.plugin, key]))
        return json.loads(rows[0]["value"]) if rows else default

    async def put(self, key: str, value: object) -> None:
        written = to_json(value, inf_nan_mode="null")
        if len(key) > KEY_LENGTH or len(written) > VALUE_BYTES:
            raise TimonError("quota", f"A key has {KEY_LENGTH} characters at most, and its value 1 MB.")
        await self._on_daemon(self._save(key, written.decode()))

    async def rm(self, key: str) -> None:
        change = "DELETE FROM store.plugin_state WHERE plugin_id = ? AND key = ?"
        await self._on_daemon(self._store.execute(change, [self._line.plugin, key]))

    async def keys(self) -> list[str]:
        query = "SELECT key FROM store.plugin_state WHERE plugin_id = ? ORDER BY key"
        return [row["key"] for row in await self._on_daemon(self._store.rows(query, [self._line.plugin]))]

    async def _save(self, key: str, value: str) -> None:
        plugin = self._line.plugin
        count = "SELECT count(*) AS others FROM store.plugin_state WHERE plugin_id = ? AND key != ?"
        async with self._adding:
            if (await self._store.rows(count, [plugin, key]))[0]["others"] >= MOST_KEYS:
                raise TimonError("quota", f"A plugin's state has {MOST_KEYS} keys at most. Remove some.")
            change = "INSERT OR REPLACE INTO store.plugin_state VALUES (?, ?, ?)"
            await self._store.execute(change, [plugin, key, value])

    async def _on_daemon(self, work: Coroutine[Any, Any, T]) -> T:
        if self._line.closed:
            work.close()
            raise TimonError("unavailable", f"The plugin {self._line.plugin} has been stopped.")
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._daemon))
