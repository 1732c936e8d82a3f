"""Giving agents a server's tools."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import GrantTemplate, ServerAttachment, ServerGrant

from .catalogue import Server
from .grants import Grant
from .operations import GroupNames
from .registry import ToolServers

ToolNames = Annotated[list[str], Field(max_length=1000)]


def _attachment(servers: ToolServers, agent: Agent, server: Server) -> ServerAttachment:
    grant, known = servers.attachments.of(agent.id).get(server.id), server.groups
    granted = None if known is None else (grant or Grant()).among(known)
    return ServerAttachment(
        **dict((grant or Grant()).shown(server.name)),
        agent=agent.name,
        attached=grant is not None,
        granted=granted,
        count="?" if granted is None else f"{len(granted)}/{len(known or ())}",
        state=server.state,
    )


class GrantOperations:
    def __init__(self, servers: ToolServers) -> None:
        self._servers = servers

    @operation("server.attach", right="agents:manage", writes=True)
    async def attach(
        self,
        caller: Principal,
        name: str,
        agent: str,
        *,
        groups: GroupNames | None = None,
        tools: ToolNames | None = None,
        without: ToolNames | None = None,
    ) -> ServerAttachment:
        """Give an agent a server's tools, in place of those that it had of it.

        It gets the `groups` and the `tools`, but none in `without`. If you give neither groups nor tools, it
        gets the server's default groups. A running mission gets new tools at its next turn.
        """

        def replace(server: Server, before: Grant) -> Grant:
            server.require_tools(
                [
                    each
                    for each in (*(tools or ()), *(without or ()))
                    if each not in before.tools | before.without
                ]
            )
            by_default = groups is None and tools is None
            grant = Grant.of(
                server.definition.default_groups if by_default else groups or (), tools or (), without or ()
            )
            if by_default and grant.is_empty(server.groups):
                raise TimonError(
                    "invalid", f"The default groups of {server.name} leave no tool. Name the tools to grant."
                )
            return grant

        return await self._change(caller, name, agent, replace)

    @operation("server.grant", right="agents:manage", writes=True)
    async def grant(self, caller: Principal, name: str, agent: str, tools: ToolNames) -> ServerAttachment:
        """Add tools to those that an agent has of a server. This is how by-name tools are granted."""

        def add(server: Server, before: Grant) -> Grant:
            server.require_tools(tools)
            return before.adding(tools)

        return await self._change(caller, name, agent, add)

    @operation("server.revoke", right="agents:manage", writes=True, callers="all")
    async def revoke(self, caller: Principal, name: str, agent: str, tools: ToolNames) -> ServerAttachment:
        """Take some of an MCP server's tools from an agent, at once. With none left, it is detached."""

        def take(server: Server, before: Grant) -> Grant:
            server.require_tools([each for each in tools if each not in before.tools])
            return before.removing(tools)

        return await self._change(caller, name, agent, take)

    @operation("server.detach", right="agents:manage", writes=True, callers="all")
    async def detach(self, caller: Principal, name: str, agent: str) -> None:
        """Take an MCP server from an agent, at once."""
        await self._change(caller, name, agent, lambda *_: Grant())

    @operation("server.attachment.list", right="agents:read", callers="all", aliases=("server attachments",))
    async def attachments(
        self, caller: Principal, *, agent: str | None = None, server: str | None = None
    ) -> list[ServerAttachment]:
        """List which agents have which tools of which MCP servers."""
        servers = self._servers
        agents = [servers.agents.named(agent)] if agent else servers.agents.all()
        wanted = servers.catalogue.named(server) if server else None
        return [
            _attachment(servers, holder, each)
            for holder in agents
            for each, _ in servers.attachments.by_name(servers.attachments.of(holder.id))
            if wanted is None or each is wanted
        ]

    async def _change(
        self, caller: Principal, name: str, agent: str, change: Callable[[Server, Grant], Grant]
    ) -> ServerAttachment:
        servers = self._servers
        async with servers.changing:
            server, holder = servers.catalogue.named(name), servers.agents.named(agent)
            servers.agents.require_orchestrates(caller, holder, "change the MCP servers of")
            before = servers.attachments.of(holder.id).get(server.id, Grant())
            await servers.attachments.change(holder.id, {server.id: change(server, before)})
        await servers.relay.prune()
        return _attachment(servers, holder, server)


class GrantTemplateOperations:
    def __init__(self, servers: ToolServers) -> None:
        self._servers, self._attachments = servers, servers.attachments

    @operation("server.template.save", right="agents:manage", writes=True)
    async def save(
        self,
        caller: Principal,
        name: Label,
        *,
        agent: str | None = None,
        grants: list[ServerGrant] | None = None,
    ) -> GrantTemplate:
        """Save an agent's grants, or the `grants` given, as a template. One of that name is replaced."""
        if not (name := " ".join(name.split())):
            raise TimonError("invalid", "Give the template a name.")
        if (agent is None) == (grants is None):
            raise TimonError("invalid", "Give either the agent whose grants to save, or the grants.")
        async with self._servers.changing:
            saved = self._attachments.of(self._servers.agents.named(agent).id) if agent else {}
            for each in grants or ():
                saved[self._servers.catalogue.named(each.server).id] = Grant.of(
                    each.groups, each.tools, each.without
                )
            if not saved:
                raise TimonError("invalid", "There is no grant to save. Attach a server first.")
            name = self._spelled(name) or name
            await self._attachments.save_template(name, saved)
            return self._shown(name)

    @operation("server.template.list", right="agents:read")
    async def list_all(self, caller: Principal) -> list[GrantTemplate]:
        """List the grant templates."""
        return [self._shown(name) for name in sorted(self._attachments.templates, key=str.lower)]

    @operation("server.template.apply", right="agents:manage", writes=True)
    async def apply(self, caller: Principal, name: str, agent: str) -> list[ServerAttachment]:
        """Give an agent a template's grants. Its other servers stay as they are."""
        async with self._servers.changing:
            holder = self._servers.agents.named(agent)
            grants = self._attachments.by_name(self._attachments.templates[self._named(name)])
            await self._attachments.change(holder.id, {server.id: grant for server, grant in grants})
        await self._servers.relay.prune()
        return [_attachment(self._servers, holder, server) for server, _ in grants]

    @operation("server.template.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: str) -> None:
        """Delete a grant template. Agents keep what it gave them."""
        async with self._servers.changing:
            await self._attachments.save_template(self._named(name), {})

    def _spelled(self, name: str) -> str | None:
        return next(
            (each for each in self._attachments.templates if each.lower() == name.strip().lower()), None
        )

    def _named(self, name: str) -> str:
        if (spelled := self._spelled(name)) is None:
            hint = (
                did_you_mean(name, self._attachments.templates) or " `timon server template list` shows them."
            )
            raise TimonError("not_found", f"There is no grant template {name!r}.{hint}")
        return spelled

    def _shown(self, name: str) -> GrantTemplate:
        grants = self._attachments.by_name(self._attachments.templates[name])
        return GrantTemplate(name=name, grants=[grant.shown(server.name) for server, grant in grants])
