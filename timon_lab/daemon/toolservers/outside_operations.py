"""The servers that Claude Code would load by itself. Timon does not relay them."""

import asyncio
import os
from pathlib import Path

from timon_lab.daemon.backends.claude.own_servers import OwnServer, discover
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import OutsideServer

from .registry import ToolServers


class OutsideServerOperations:
    def __init__(self, servers: ToolServers) -> None:
        self._servers, self._attachments = servers, servers.attachments

    @operation("server.discover", right="agents:read")
    async def discover(self, caller: Principal, *, agent: str | None = None) -> list[OutsideServer]:
        """List the servers that Claude Code would load by itself, and where each is declared.

        They are off until a person switches them on. With `agent`, those of its working folder count too.
        """
        holder = self._servers.agents.named(agent) if agent else None
        return [self._shown(each, holder) for each in await self._found(holder)]

    @operation("server.switch", right="agents:privileged-config", writes=True)
    async def switch(self, caller: Principal, name: str, agent: str, *, on: bool = True) -> OutsideServer:
        """Switch one of Claude Code's own servers on or off for an agent, from its next turn."""
        holder = self._servers.agents.named(agent)
        found = await self._found(holder)
        server = next((each for each in found if name.lower() in (each.id.lower(), each.name.lower())), None)
        if server is None:
            raise TimonError(
                "not_found",
                f"Claude Code has no server {name!r} for {holder.name}, or its entry has just changed. "
                f"`timon server discover --agent {holder.name}` lists them.",
            )
        async with self._servers.changing:
            others = {each for each in self._attachments.switched_on(holder.id) if not server.succeeds(each)}
            await self._attachments.switch(holder.id, others | {server.id} if on else others)
        return self._shown(server, holder)

    async def _found(self, agent: Agent | None) -> list[OwnServer]:
        try:
            return await asyncio.to_thread(discover, os.environ, Path(agent.cwd) if agent else None)
        except Interrupted as error:
            raise TimonError("unavailable", error.detail) from None

    def _shown(self, server: OwnServer, agent: Agent | None) -> OutsideServer:
        holders = [
            each.name
            for each in self._servers.agents.all()
            if server.id in self._attachments.switched_on(each.id)
        ]
        return OutsideServer(
            id=server.id,
            name=server.name,
            origin=server.origin,
            source=str(server.source),
            target=server.target,
            on=agent is not None and agent.name in holders,
            agents=holders,
        )
