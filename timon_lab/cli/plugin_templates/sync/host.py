"""The roster decides: its members become agents, follow its changes, and go to the trash when they leave."""

import asyncio
from pathlib import Path

from timon_lab.plugin import Agent, Context, PluginEvent, TimonError

from .roster import Member, read_roster


async def setup(ctx: Context) -> None:
    syncing = asyncio.Lock()

    async def own_agents() -> dict[str, Agent]:
        return {each.id: each for each in await ctx.agents.list() if each.plugin == ctx.id}

    async def apply(member: Member, agent: Agent | None) -> None:
        cwd = Path(member.cwd).expanduser()
        if agent is None:
            agent = await ctx.agents.create(member.name, cwd=cwd, backend=member.backend)
            await ctx.state.put(f"member/{member.id}", agent.id)
            ctx.log.info("Created %s.", member.name)
        elif agent.name != member.name:
            await ctx.agents.rename(agent.name, member.name)
        wanted = (member.description, member.backend or agent.backend, cwd.resolve())
        if wanted != (agent.description, agent.backend, Path(agent.cwd).resolve()):
            await ctx.agents.update(
                member.name, cwd=cwd, description=member.description, backend=member.backend
            )
        await ctx.agents.docs.put(member.name, "system-prompt.md", member.prompt)

    @ctx.every(seconds=ctx.settings["seconds"])
    @ctx.route
    async def sync() -> list[str]:
        """Also on demand: `timon plugin call my-plugin sync`."""
        async with syncing:
            # If the roster cannot be read, this raises, Timon reports it, and no agent is touched.
            members, unclaimed = await read_roster(ctx), await own_agents()
            by_name = {each.name: each.id for each in unclaimed.values()}
            pairs = []
            for member in members:
                agent_id = await ctx.state.get(f"member/{member.id}") or by_name.get(member.name, "")
                pairs.append((member, unclaimed.pop(agent_id, None)))
            for agent in unclaimed.values():
                await ctx.agents.delete(agent.name)
                ctx.log.info("Deleted %s, which has left the roster.", agent.name)
            refused = []
            for member, known in pairs:
                try:
                    await apply(member, known)
                except TimonError as error:
                    refused.append(f"{member.name}: {error}")
            if refused:
                raise TimonError("conflict", " ".join(refused))
            return [each.name for each in members]

    @ctx.events.on("agent_updated")
    async def changed_in_timon(event: PluginEvent) -> None:
        if event.origin.kind != "plugin":
            # To keep in step both ways, send the change to your system here.
            ctx.log.info("%s changed %s of %s.", event.origin.id, event.changed, event.snapshot.name)
