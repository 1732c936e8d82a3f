"""Two tools. An agent reads their docstrings and the types of their arguments."""

from timon_lab.plugin import Context, TimonError


async def setup(ctx: Context) -> None:
    @ctx.tool(read_only=True)
    @ctx.route(read_only=True)
    async def look_up(term: str) -> object:
        """Say what a term means to this team."""
        if (meaning := await ctx.state.get(term.strip().casefold())) is None:
            known = ", ".join((await ctx.state.keys())[:50]) or "nothing yet"
            raise TimonError("not_found", f"The glossary has no {term!r}. It has: {known}.")
        return meaning

    # It is not read-only, so the agent's permission mode decides whether a person is asked first.
    @ctx.tool
    @ctx.route
    async def define(term: str, meaning: str) -> None:
        """Add a term to the team's glossary, or correct it."""
        await ctx.state.put(term.strip().casefold(), meaning)
        ctx.log.info("%s defined %s.", ctx.caller and ctx.caller.name, term)
