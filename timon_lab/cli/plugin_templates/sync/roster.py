"""The outside system. Replace this file with a client for yours."""

import asyncio
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from timon_lab.plugin import Context


class Member(BaseModel):
    id: str
    """It stays the same when the member is renamed."""
    name: str
    prompt: str
    description: str = ""
    backend: str | None = None
    cwd: str = "~"


async def read_roster(ctx: Context) -> list[Member]:
    source: str = ctx.settings["roster"] or str(ctx.folder / "roster.json")
    if source.lower().startswith(("http://", "https://")):
        content = await _fetch(source, ctx.settings["token"])
    else:
        content = await asyncio.to_thread(Path(source).expanduser().read_bytes)
    return TypeAdapter(list[Member]).validate_json(content.decode("utf-8-sig"))


async def _fetch(url: str, token: str | None) -> bytes:
    import httpx2

    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"} if token else {}) as client:
        return (await client.get(url)).raise_for_status().content
