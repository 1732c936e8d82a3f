"""Giving agents a server's tools."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from timon_lab.daemon.agents.stages import stage_named
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import GrantTemplate, ServerAttachment, ServerGrant
from timon_lab.model.stages import is_auditor

from .attachments import Grants
from .catalogue import Server
from .grants import Grant
from .operations import GroupNames
from .registry import ToolServers

ToolNames = Annotated[list[str], Field(max_length=1000)]


def _held(servers: ToolServers, agent: Agent, stage: str | None) -> Grants:
    return servers.attachments.in_effect(agent.id, stage) if stage else servers.attachments.of(agent.id)


def _stage(servers: ToolServers, name: str | None) -> str | None:
    return stage_named(name, servers.agents.projects.all()) if name else None


def _attachment(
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
                _attachment(servers, holder, each, where)
                for holder, where, each, _ in saved
                if wanted is None or each is wanted
            ]
        stage = _stage(servers, stage)
        return [
            _attachment(servers, holder, each, stage)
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
        servers, stage = self._servers, _stage(self._servers, stage)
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
        return _attachment(servers, holder, server, stage)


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
    async def apply(
        self, caller: Principal, name: str, agent: str, *, stage: Label | None = None
    ) -> list[ServerAttachment]:
        """Give an agent a template's grants, in general or on a `stage`. Its other servers stay."""
        stage = _stage(self._servers, stage)
        async with self._servers.changing:
            holder = self._servers.agents.named(agent)
            grants = self._attachments.by_name(self._attachments.templates[self._named(name)])
            await self._attachments.change(holder.id, {server.id: grant for server, grant in grants}, stage)
        await self._servers.relay.prune()
        return [_attachment(self._servers, holder, server, stage) for server, _ in grants]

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
