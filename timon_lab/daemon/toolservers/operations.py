"""Declaring servers, and finding out what they offer."""

import asyncio
from typing import Annotated, Any, Literal

from pydantic import Field

from timon_lab.daemon.agents.credentials import refuse_credentials
from timon_lab.daemon.core.arguments import PipedText
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import GrantedGroup, McpServer, ServerTool

from .catalogue import Catalogue, Server
from .definitions import Definition, Secrets, revised
from .registry import ToolServers
from .snippets import read_snippet

Description = Annotated[str, Field(max_length=500)]
GroupNames = Annotated[list[GrantedGroup], "texts"]
SETTINGS = {*Definition.model_fields, *Secrets.model_fields, "sse"}


def _revised(
    catalogue: Catalogue, server: Server | None, arguments: dict[str, Any]
) -> tuple[Definition, Secrets]:
    before, saved = (server.definition, server.secrets) if server else (Definition(name=""), Secrets())
    definition, secrets = revised(before, saved, {key: arguments.get(key) for key in SETTINGS})
    public = "\n".join(
        [*definition.command, definition.url or "", definition.cwd or "", definition.description]
    )
    if masker.holds(public) or any(value in public for value in secrets.to_mask()):
        raise TimonError(
            "invalid",
            "A command or URL is not kept secret. Store the secret in it in the vault, and write ${NAME}.",
        )
    refuse_credentials("The command or URL", public)
    catalogue.require_maskable(server, definition, secrets)
    return definition, secrets


class ServerOperations:
    def __init__(self, servers: ToolServers) -> None:
        self._servers, self._catalogue = servers, servers.catalogue

    @operation("server.add", right="agents:privileged-config", writes=True)
    async def add(
        self,
        caller: Principal,
        name: str,
        command: list[str] | None = None,
        *,
        url: str | None = None,
        env: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        cwd: str | None = None,
        sse: bool | None = None,
        description: Description | None = None,
        default_groups: GroupNames | None = None,
        issuer: str | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        scopes: list[str] | None = None,
        check: bool = True,
    ) -> McpServer:
        """Declare an MCP server, by the command that starts it or by its URL, and list its tools.

        In the terminal, put `--` before the command. `env` and `headers` are kept in the vault. In these, the
        command and the URL, `${NAME}` stands for a vault secret, `${AGENT_FOLDER}` for the agent's own folder
        and `${WORKING_FOLDER}` for its working folder. `sse` is for a server with the older HTTP transport.
        `issuer` and `client_id` are for a sign-in with an app that you registered yourself.
        """
        made_by = {"plugin": caller.plugin, "confined": caller.plugin is not None}
        [server] = await self._add([_revised(self._catalogue, None, locals() | made_by)], check)
        return server

    @operation("server.import", right="agents:privileged-config", writes=True)
    async def import_snippet(
        self, caller: Principal, text: PipedText, *, name: str | None = None, check: bool = True
    ) -> list[McpServer]:
        """Declare the servers in an `mcpServers` JSON snippet: all of them, or none if one is wrong."""
        declared = []
        for settings in await asyncio.to_thread(read_snippet, text, name):
            try:
                declared.append(_revised(self._catalogue, None, settings))
            except TimonError as error:
                raise TimonError(error.code, f"{settings['name']}: {error.message}") from None
        return await self._add(declared, check)

    @operation("server.update", right="agents:privileged-config", writes=True)
    async def update(
        self,
        caller: Principal,
        name: str,
        command: list[str] | None = None,
        *,
        new_name: str | None = None,
        url: str | None = None,
        env: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        cwd: str | None = None,
        sse: bool | None = None,
        description: Description | None = None,
        default_groups: GroupNames | None = None,
        issuer: str | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        scopes: list[str] | None = None,
        check: bool = True,
    ) -> McpServer:
        """Change the settings that are given. `env` and `headers` are replaced whole.

        A value of `***` keeps the saved secret, unless the URL changes. A new URL also ends the sign-in.
        """
        changes = locals() | {"name": new_name}
        async with self._servers.changing:
            server = self._catalogue.named(name)
            definition, secrets = _revised(self._catalogue, server, changes)
            if definition.url != server.definition.url:
                definition.confined = bool(definition.plugin or caller.plugin)
            if definition.name != server.name:
                self._catalogue.require_free(definition.name)
                self._require_no_rule_names(server)
            await self._catalogue.change(server, definition, secrets)
            self._catalogue.set_state(server, "unchecked", None)
        return await self._checked(server, check)

    @operation("server.remove", right="agents:privileged-config", writes=True)
    async def remove(self, caller: Principal, name: str) -> None:
        """Remove a server and its secrets, and detach it from every agent."""
        async with self._servers.changing:
            server = self._catalogue.named(name)
            await self._catalogue.remove(server)
        await self._servers.relay.forget(server)

    @operation("server.list", right="agents:read")
    async def list_all(self, caller: Principal) -> list[McpServer]:
        """List the MCP servers, each as it was last seen."""
        return [self._servers.shown(server) for server in self._catalogue.all()]

    @operation("server.get", right="agents:read")
    async def get(self, caller: Principal, name: str) -> McpServer:
        """Show a server's settings. Its secrets read as `***`."""
        return self._servers.shown(self._catalogue.named(name))

    @operation("server.check", right="agents:manage", writes=True)
    async def check(self, caller: Principal, name: str, *, agent: str | None = None) -> McpServer:
        """Connect to a server and list its tools again. With `agent`, use its folders and secrets."""
        server = self._catalogue.named(name)
        await self._servers.relay.check(server, self._servers.agents.named(agent) if agent else None)
        return self._servers.shown(server)

    @operation("server.tools", right="agents:read")
    async def tools(self, caller: Principal, name: str) -> list[ServerTool]:
        """List a server's tools and their groups."""
        server = self._catalogue.named(name)
        if server.tools is None:
            raise TimonError(
                "unavailable",
                f"Its tools are not known yet. Run `timon server check {server.name}`.",
            )
        return server.tools

    @operation("server.regroup", right="agents:privileged-config", writes=True)
    async def regroup(
        self, caller: Principal, name: str, tool: str, group: Literal["read", "write", "by_name", "annotated"]
    ) -> None:
        """Move a tool to another group, or back to the one that it is `annotated` with.

        Read tools are never asked about, and work in plan mode. `by_name` tools are granted one at a time.
        """
        async with self._servers.changing:
            server = self._catalogue.named(name)
            groups = {key: each for key, each in server.definition.groups.items() if key != tool}
            if tool not in server.definition.groups:
                server.require_tools([tool])
            if group != "annotated":
                groups[tool] = group
            await self._catalogue.change(
                server, server.definition.model_copy(update={"groups": groups}), server.secrets
            )
            attachments = self._servers.attachments
            for agent in self._servers.agents.all():
                if (grant := attachments.of(agent.id).get(server.id)) and grant.is_empty(server.groups):
                    await attachments.change(agent.id, {server.id: None})
        await self._servers.relay.prune()

    async def _add(self, declared: list[tuple[Definition, Secrets]], check: bool) -> list[McpServer]:
        async with self._servers.changing:
            self._catalogue.require_room(len(declared))
            self._catalogue.require_free(*(definition.name for definition, _ in declared))
            added = [await self._catalogue.add(*each) for each in declared]
        return await asyncio.gather(*(self._checked(server, check) for server in added))

    async def _checked(self, server: Server, check: bool) -> McpServer:
        if check:
            await self._servers.relay.check(server, None)
        return self._servers.shown(server)

    def _require_no_rule_names(self, server: Server) -> None:
        """A denied tool is spelled with its server's name, so a new name would lift the denial."""
        spelled = (f"mcp__{server.name}__", f"mcp__{server.name}*")
        for agent in self._servers.agents.all():
            for rule in agent.denied_tools:
                if f"{rule.lower()}__".startswith(spelled):
                    raise TimonError(
                        "conflict",
                        f"{rule} is among the denied tools of {agent.name}, and would stop applying. "
                        "Remove that rule first, and add it again with the new name.",
                    )
