"""Single values that a home keeps by name, as JSON."""

import json
from typing import Any

from .database import Store


async def read_setting(store: Store, name: str, default: Any) -> Any:
    rows = await store.rows("SELECT value FROM store.settings WHERE name = ?", [name])
    return json.loads(rows[0]["value"]) if rows else default


async def keep_setting(store: Store, name: str, value: Any) -> None:
    await store.execute("INSERT OR REPLACE INTO store.settings VALUES (?, ?)", [name, json.dumps(value)])
