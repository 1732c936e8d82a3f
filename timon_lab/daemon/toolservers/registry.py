"""The MCP servers of a home, as the rest of the daemon sees them."""

import asyncio
from typing import Any

from pydantic import TypeAdapter, ValidationError

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import McpServer, ServerGrant

from .attachments import Attachments
from .catalogue import Catalogue, Server
from .grants import Grant
from .relay import Relay


def _exported(entry: dict[str, Any]) -> list[ServerGrant]:
    try:
        return TypeAdapter(list[ServerGrant]).validate_python(entry.get("servers") or [])
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, ("servers", *problem["loc"])))
        raise TimonError("invalid", f"{where}: {problem['msg']}. Export the agent again.") from None


class ToolServers(Belongings):
    def __init__(self, home: Home, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self.agents = agents
        self.catalogue = Catalogue(store, events, vault)
        self.attachments = Attachments(store, self.catalogue)
        self.relay = Relay(home, agents, vault, self.catalogue, self.attachments)
        self.changing = asyncio.Lock()

    async def load(self) -> None:
        await self.catalogue.load()
        await self.attachments.load()

    def attached(self, agent_id: str) -> tuple[str, ...]:
        """The names of the servers that are relayed to the agent, each at `timon/mcp/NAME`."""
        return tuple(server.name for server, _ in self.attachments.by_name(self.attachments.of(agent_id)))

    def held(self, agent_id: str) -> set[str]:
        """All that the agent has, each as a phrase, to tell whether another has as much."""
        held = {f"Claude Code's server {each}" for each in self.attachments.switched_on(agent_id)}
        for server, grant in self.attachments.by_name(self.attachments.of(agent_id)):
            groups = [f"the {group} tools" for group in grant.groups]
            tools = [f"the tool {tool}" for tool in {*grant.tools, *grant.among(server.groups or {})}]
            held |= {f"{what} of the MCP server {server.name}" for what in (*groups, *tools)}
        return held

    def shown(self, server: Server) -> McpServer:
        return McpServer(
            **server.definition.model_dump(exclude={"groups"}),
            **server.secrets.shown(),
            signed_in=bool(server.session.tokens),
            state=server.state,
            problem=server.problem,
            checked_at=server.checked_at,
            tools=server.tools,
            agents=[each.name for each in self.agents.all() if server.id in self.attachments.of(each.id)],
        )

    async def release(self, mission_id: str) -> None:
        """The mission's process has ended."""
        await self.relay.release(mission_id)

    async def close(self) -> None:
        await self.relay.close()

    async def copy(self, source: Agent, copy: Agent) -> None:
        async with self.changing:
            await self.attachments.change(copy.id, self.attachments.of(source.id))
            await self.attachments.switch(copy.id, self.attachments.switched_on(source.id))

    async def purge(self, agent_id: str) -> None:
        async with self.changing:
            await self.attachments.change(agent_id, dict.fromkeys(self.attachments.of(agent_id)))
            await self.attachments.switch(agent_id, ())

    async def export(self, agent: Agent) -> dict[str, Any]:
        """Only the grants: a file from someone else must not bring a program to run."""
        grants = self.attachments.by_name(self.attachments.of(agent.id))
        return {"servers": [grant.shown(server.name).model_dump() for server, grant in grants]}

    async def check_import(self, caller: Principal, entry: dict[str, Any]) -> None:
        if (listed := _exported(entry)) and caller.kind not in ("user", "system"):
            raise TimonError(
                "forbidden",
                f"{caller.name} may not give {entry.get('name')} the MCP server {listed[0].server}: only a "
                "person grants a server's tools. Leave `servers` out, or ask the user to import it.",
            )

    async def adopt(self, caller: Principal, agent: Agent, entry: dict[str, Any]) -> list[str]:
        if "servers" not in entry:
            return []
        await self.check_import(caller, entry)
        async with self.changing:
            had, notes = self.attached(agent.id), []
            changes: dict[str, Grant | None] = dict.fromkeys(self.attachments.of(agent.id))
            for each in _exported(entry):
                if server := self.catalogue.find(each.server):
                    changes[server.id] = Grant.of(each.groups, each.tools, each.without)
                else:
                    notes.append(f"There is no MCP server {each.server} here. Add it, and import again.")
            await self.attachments.change(agent.id, changes)
            has = self.attached(agent.id)
        await self.relay.prune()
        notes += [f"{agent.name} now has your MCP server {name}." for name in has if name not in had]
        return notes + [
            f"{agent.name} no longer has the MCP server {name}." for name in had if name not in has
        ]
