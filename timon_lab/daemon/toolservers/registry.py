"""The MCP servers of a home, as the rest of the daemon sees them."""

import asyncio
from typing import Any

from timon_lab.daemon.agents.belongings import Belongings, listed_in
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import well_formed
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import McpServer, ServerGrant
from timon_lab.model.stages import is_auditor

from .attachments import Attachments, Grants
from .catalogue import Catalogue, Server
from .grants import Grant
from .relay import Relay


class _Exported(ServerGrant):
    stage: str | None = None


def _exported(entry: dict[str, Any]) -> list[_Exported]:
    listed = listed_in(entry, "servers", list[_Exported])
    return [each.model_copy(update={"stage": each.stage and well_formed(each.stage)}) for each in listed]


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

    def attached(self, agent_id: str, stage: str | None = None) -> tuple[str, ...]:
        """The names of the servers that are relayed to the agent, each at `timon/mcp/NAME`."""
        grants = self.attachments.in_effect(agent_id, stage)
        return tuple(server.name for server, _ in self.attachments.by_name(grants))

    def switched_on(self, agent_id: str, stage: str | None) -> frozenset[str]:
        """Those of Claude Code's own servers that a mission at this stage may load."""
        return frozenset() if is_auditor(stage) else self.attachments.switched_on(agent_id)

    def saved(self, agent_id: str) -> list[tuple[str | None, Server, Grant]]:
        """Its general grants, then each stage's."""
        layers = [(None, self.attachments.of(agent_id)), *self.attachments.by_stage(agent_id).items()]
        return [(stage, *each) for stage, grants in layers for each in self.attachments.by_name(grants)]

    def held(self, agent_id: str) -> set[str]:
        """All that the agent has, each as a phrase, to tell whether another has as much."""
        held = {f"Claude Code's server {each}" for each in self.attachments.switched_on(agent_id)}
        for stage, server, grant in self.saved(agent_id):
            where = f" on the stage {stage}" if stage else ""
            groups = [f"the {group} tools" for group in grant.groups]
            tools = [f"the tool {tool}" for tool in {*grant.tools, *grant.among(server.groups or {})}]
            held |= {f"{what} of the MCP server {server.name}{where}" for what in (*groups, *tools)}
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
            agents=[each.name for each in self.agents.all() if server.name in self._reached(each.id)],
        )

    def _reached(self, agent_id: str) -> list[str]:
        """The names of the servers of which it has tools on any stage."""
        return list(
            dict.fromkeys(server.name for _, server, grant in self.saved(agent_id) if grant != Grant())
        )

    async def release(self, mission_id: str) -> None:
        """The mission's process has ended."""
        await self.relay.release(mission_id)

    async def close(self) -> None:
        await self.relay.close()

    async def copy(self, source: Agent, copy: Agent) -> None:
        async with self.changing:
            await self.attachments.change(copy.id, self.attachments.of(source.id))
            for stage, grants in self.attachments.by_stage(source.id).items():
                await self.attachments.change(copy.id, grants, stage)
            await self.attachments.switch(copy.id, self.attachments.switched_on(source.id))

    async def purge(self, agent_id: str) -> None:
        async with self.changing:
            for stage in (None, *self.attachments.by_stage(agent_id)):
                await self.attachments.replace(agent_id, {}, stage)
            await self.attachments.switch(agent_id, ())

    async def export(self, agent: Agent) -> dict[str, Any]:
        """Only the grants: a file from someone else must not bring a program to run."""
        return {
            "servers": [
                grant.shown(server.name).model_dump() | ({"stage": stage} if stage else {})
                for stage, server, grant in self.saved(agent.id)
            ]
        }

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
            had, notes = self._reached(agent.id), []
            layers: dict[str | None, Grants] = {it: {} for it in (None, *self.attachments.by_stage(agent.id))}
            for each in _exported(entry):
                if server := self.catalogue.find(each.server):
                    grant = Grant.of(each.groups, each.tools, each.without)
                    layers.setdefault(each.stage or None, {})[server.id] = grant
                else:
                    notes.append(f"There is no MCP server {each.server} here. Add it, and import again.")
            for stage, grants in layers.items():
                await self.attachments.replace(agent.id, grants, stage)
            has = self._reached(agent.id)
        await self.relay.prune()
        notes += [f"{agent.name} now has your MCP server {name}." for name in has if name not in had]
        return notes + [
            f"{agent.name} no longer has the MCP server {name}." for name in had if name not in has
        ]
