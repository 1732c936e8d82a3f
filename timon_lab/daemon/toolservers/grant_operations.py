"""Giving agents a server's tools."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.agents.stages import stage_named
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import ServerAttachment
from timon_lab.model.stages import is_auditor

from .attachments import Grants
from .catalogue import Server
from .grants import Grant
from .operations import GroupNames
from .registry import ToolServers

ToolNames = Annotated[list[str], Field(max_length=1000)]


def _held(servers: ToolServers, agent: Agent, stage: str | None) -> Grants:
    return servers.attachments.in_effect(agent.id, stage) if stage else servers.attachments.of(agent.id)


def stage_of(servers: ToolServers, name: str | None) -> str | None:
    return stage_named(name, servers.agents.projects.all()) if name else None


def attachment_of(
    servers: ToolServers, agent: Agent, server: Server, stage: str | None = None
) -> ServerAttachment:
    grant, known = _held(servers, agent, stage).get(server.id), server.groups
    granted = None if known is None else (grant or Grant()).among(known)
    return ServerAttachment(
        **dict((grant or Grant()).shown(server.name)),
        agent=agent.name,
        stage=stage,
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
        stage: Label | None = None,
    ) -> ServerAttachment:
        """Give an agent a server's tools, in place of those that it had of it.

        It gets the `groups` and the `tools`, but none in `without`. If you give neither groups nor tools, it
        gets the server's default groups. A running mission gets new tools at its next turn. With a `stage`,
        this holds there alone, in place of the general grant.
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

        return await self._change(caller, name, agent, stage, replace)

    @operation("server.grant", right="agents:manage", writes=True)
    async def grant(
        self, caller: Principal, name: str, agent: str, tools: ToolNames, *, stage: Label | None = None
    ) -> ServerAttachment:
        """Add tools to those that an agent has of a server. This is how by-name tools are granted."""

        def add(server: Server, before: Grant) -> Grant:
            server.require_tools(tools)
            return before.adding(tools)

        return await self._change(caller, name, agent, stage, add)

    @operation("server.revoke", right="agents:manage", writes=True, callers="all")
    async def revoke(
        self, caller: Principal, name: str, agent: str, tools: ToolNames, *, stage: Label | None = None
    ) -> ServerAttachment:
        """Take some of an MCP server's tools from an agent, at once. With none left, it is detached.

        That holds on every stage, unless you name one.
        """

        def take(server: Server, before: Grant) -> Grant:
            server.require_tools([each for each in tools if each not in before.tools])
            return before.removing(tools)

        return await self._change(caller, name, agent, stage, take, everywhere=True)

    @operation("server.detach", right="agents:manage", writes=True, callers="all")
    async def detach(self, caller: Principal, name: str, agent: str, *, stage: Label | None = None) -> None:
        """Take an MCP server from an agent, at once: on every stage, or on the one that you name."""
        await self._change(caller, name, agent, stage, lambda *_: Grant(), everywhere=True)

    @operation("server.attachment.list", right="agents:read", callers="all", aliases=("server attachments",))
    async def attachments(
        self,
        caller: Principal,
        *,
        agent: str | None = None,
        server: str | None = None,
        stage: Label | None = None,
        every_stage: bool = False,
    ) -> list[ServerAttachment]:
        """List which agents have which tools of which MCP servers: in general, or on a `stage`.

        `every_stage` lists the general grants, and each that differs on a stage.
        """
        servers = self._servers
        agents = [servers.agents.named(agent)] if agent else servers.agents.all()
        wanted = servers.catalogue.named(server) if server else None
        if every_stage:
            saved = ((holder, *each) for holder in agents for each in servers.saved(holder.id))
            return [
                attachment_of(servers, holder, each, where)
                for holder, where, each, _ in saved
                if wanted is None or each is wanted
            ]
        stage = stage_of(servers, stage)
        return [
            attachment_of(servers, holder, each, stage)
            for holder in agents
            for each, _ in servers.attachments.by_name(_held(servers, holder, stage))
            if wanted is None or each is wanted
        ]

    async def _change(
        self,
        caller: Principal,
        name: str,
        agent: str,
        stage: str | None,
        change: Callable[[Server, Grant], Grant],
        *,
        everywhere: bool = False,
    ) -> ServerAttachment:
        servers, stage = self._servers, stage_of(self._servers, stage)
        async with servers.changing:
            server, holder = servers.catalogue.named(name), servers.agents.named(agent)
            servers.agents.require_orchestrates(caller, holder, "change the MCP servers of")
            if stage and caller.kind == "agent":
                # It would pin the present grant there, past a person's later change of the general one.
                raise TimonError(
                    "forbidden",
                    "Only a person changes one stage's grants. Leave `stage` out, or ask the user.",
                )
            after = {stage: change(server, _held(servers, holder, stage).get(server.id, Grant()))}
            for other, own in servers.attachments.by_stage(holder.id).items():
                spared = is_auditor(other) and caller.kind == "agent"
                if everywhere and stage is None and own.get(server.id, Grant()) != Grant() and not spared:
                    after[other] = change(server, own[server.id])
            for where, grant in after.items():
                # A stage that lost the server with all the others follows the agent again.
                follows = where != stage and grant == Grant() == after[stage]
                await servers.attachments.change(holder.id, {server.id: None if follows else grant}, where)
        await servers.relay.prune()
        return attachment_of(servers, holder, server, stage)
