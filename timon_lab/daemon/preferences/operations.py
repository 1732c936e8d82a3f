import asyncio
import json
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.nesting import is_nested_over
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.preferences import Preference

Key = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]*$", max_length=100)]

MOST_BYTES = 256_000
MOST_KEYS = 200
MOST_LEVELS = 20


def _encoded(value: Any) -> str:
    if is_nested_over(value, MOST_LEVELS):
        raise TimonError(
            "quota", f"A preference nests {MOST_LEVELS} levels at most. Store something flatter."
        )
    try:
        text = json.dumps(value, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise TimonError("invalid", "A preference is JSON, which has no NaN or infinity. Use null.") from None
    if len(text) > MOST_BYTES:
        raise TimonError("quota", f"A preference holds {MOST_BYTES // 1000} kB of JSON at most. Store less.")
    return text


class PreferenceOperations:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._changing = asyncio.Lock()

    @operation("preference.get", right="agents:read")
    async def get(self, caller: Principal, key: Key) -> Preference:
        """Read one of your account's preferences, such as `graph.folds`."""
        rows = await self._store.rows(
            "SELECT value FROM store.preferences WHERE account = ? AND key = ?", [caller.account, key]
        )
        return Preference(key=key, value=json.loads(rows[0]["value"]) if rows else None)

    @operation("preference.set", right="agents:read", writes=True)
    async def set(self, caller: Principal, key: Key, value: Any = None) -> None:
        """Store a JSON value for your account. Without a value, the preference is removed."""
        text, row = _encoded(value), [caller.account, key]
        async with self._changing:
            if value is None:
                await self._store.execute("DELETE FROM store.preferences WHERE account = ? AND key = ?", row)
            else:
                await self._require_room(caller.account, key)
                await self._store.execute(
                    "INSERT OR REPLACE INTO store.preferences VALUES (?, ?, ?)", [*row, text]
                )
        self._events.publish(ChangedEvent(topic="preferences"))

    async def _require_room(self, account: str, key: str) -> None:
        others = "SELECT key FROM store.preferences WHERE account = ? AND key != ?"
        if len(await self._store.rows(others, [account, key])) >= MOST_KEYS:
            raise TimonError(
                "quota", f"An account has {MOST_KEYS} preferences at most. Set one to null to remove it."
            )
