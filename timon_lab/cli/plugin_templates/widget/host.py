"""The routes that browser.js calls."""

from typing import Annotated

from pydantic import Field

from timon_lab.plugin import Context


async def setup(ctx: Context) -> None:
    @ctx.route(read_only=True)
    async def note() -> object:
        return await ctx.state.get("note")

    @ctx.route
    async def pin(text: Annotated[str, Field(max_length=500)]) -> object:
        pinned = {"text": text.strip(), "by": ctx.caller and ctx.caller.account} if text.strip() else None
        await ctx.state.put("note", pinned)
        return pinned

    @ctx.route(read_only=True)
    async def agents() -> list[dict[str, str | None]]:
        # This runs as the signed-in account, and shows no more than that account may see.
        found = await ctx.agents.list()
        return [{"name": each.name, "backend": each.backend, "role": each.role} for each in found]
