"""The declared servers, with what was last learnt of each. Few, so they are all kept in memory too."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.daemon.vault.safe import Vault
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.servers import ServerState, ServerTool, ToolGroup

from .definitions import Definition, Secrets
from .grants import Groups, annotated_group
from .placeholders import with_defaults

MOST_SERVERS = 100
DESCRIPTION_WIDTH = 500


class Session(BaseModel):
    """A sign-in."""

    records: dict[str, str] = Field(default={}, repr=False)
    """The MCP SDK's own, by its keys."""
    tokens: list[str] = Field(default=[], repr=False)


@dataclass
class Server:
    id: str
    definition: Definition
    secrets: Secrets = field(default_factory=Secrets)
    session: Session = field(default_factory=Session)
    listed: list[dict[str, Any]] | None = None
    """The name, description and annotated group of each tool."""
    state: ServerState = "unchecked"
    problem: str | None = None
    checked_at: datetime | None = None

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def reached_by(self) -> object:
        """What was found out before this changed says nothing of the server as it is."""
        return self.definition.model_dump(exclude={"name", "description", "groups"}), self.secrets

    def group_of(self, tool: Mapping[str, Any]) -> ToolGroup:
        """Of a tool as MCP lists it."""
        return self.definition.groups.get(tool["name"]) or annotated_group(tool)

    @property
    def tools(self) -> list[ServerTool] | None:
        if self.listed is None:
            return None
        moved = self.definition.groups
        return [ServerTool(**each, group=moved.get(each["name"], each["annotated"])) for each in self.listed]

    @property
    def groups(self) -> Groups | None:
        if self.listed is None:
            return None
        return {
            each["name"]: self.definition.groups.get(each["name"], each["annotated"]) for each in self.listed
        }

    def require_tools(self, names: Sequence[str]) -> None:
        """Any name passes while the tools are not known."""
        known = self.groups
        if known is not None and (unknown := next((name for name in names if name not in known), None)):
            hint = did_you_mean(unknown, known) or f" `timon server tools {self.name}` lists them."
            raise TimonError("not_found", f"The server {self.name} has no tool {unknown!r}.{hint}")


class Catalogue:
    def __init__(self, store: Store, events: EventStream, vault: Vault) -> None:
        self._store, self._events, self._vault = store, events, vault
        self.by_id: dict[str, Server] = {}

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.tool_servers"):
            server = self.by_id[row["id"]] = Server(
                row["id"],
                Definition.model_validate_json(row["definition"]),
                Secrets.model_validate_json(self._vault.kept(f"server/{row['id']}") or "{}"),
                Session.model_validate_json(self._vault.kept(f"server/{row['id']}/session") or "{}"),
                json.loads(row["tools"] or "null"),
            )
            self._hide(server)

    def all(self) -> list[Server]:
        return sorted(self.by_id.values(), key=lambda server: server.name)

    def find(self, name: str) -> Server | None:
        return next((each for each in self.by_id.values() if each.name == name.strip().lower()), None)

    def named(self, name: str) -> Server:
        if (server := self.find(name)) is None:
            hint = (
                did_you_mean(name, [each.name for each in self.all()]) or " `timon server list` shows them."
            )
            raise TimonError("not_found", f"There is no MCP server named {name!r}.{hint}")
        return server

    def require_free(self, *names: str) -> None:
        for index, name in enumerate(names):
            if self.find(name) or name in names[:index]:
                raise TimonError("conflict", f"A server named {name!r} exists. Choose another name.")

    def require_room(self, count: int) -> None:
        if len(self.by_id) + count > MOST_SERVERS:
            raise TimonError("quota", f"A home has {MOST_SERVERS} MCP servers at most. Remove some.")

    def require_maskable(self, before: Server | None, definition: Definition, secrets: Secrets) -> None:
        """Raises if one of its new secrets is part of a setting."""
        own: dict[str, object] = {"this server's settings": definition.model_dump(exclude={"description"})}
        own |= {f"MCP server {before.name}": None} if before else {}
        masked = before.secrets.to_mask(with_defaults) if before else []
        for name, value in secrets.evident(with_defaults):
            if value not in masked and (holder := self._vault.setting_with(value, own)):
                way_out = f" If it is no secret, start the command with `env {name}=VALUE` instead."
                raise TimonError(
                    "conflict",
                    f"{name} looks like a secret, and its value is part of {holder}, which masking would "
                    f"break. Take it out there first.{way_out if definition.command else ''}",
                )

    async def add(self, definition: Definition, secrets: Secrets) -> Server:
        server = Server(new_id(), definition)
        await self._keep_secrets(server, secrets)
        row = {"id": server.id, "definition": definition.model_dump_json()}
        await self._store.write(lambda connection: insert(connection, "tool_servers", [row]))
        self.by_id[server.id] = server
        self.announce()
        return server

    async def change(self, server: Server, definition: Definition, secrets: Secrets) -> None:
        before = server.definition
        if (definition.url, definition.client_id) != (before.url, before.client_id):
            await self.keep_session(server, Session())
            # Nothing may pair one address with the secrets of the other, not even a crash in between.
            await self._keep_secrets(server, Secrets())
        sql = "UPDATE store.tool_servers SET definition = ? WHERE id = ?"
        await self._store.execute(sql, [definition.model_dump_json(), server.id])
        server.definition = definition
        await self._keep_secrets(server, secrets)
        self.announce()

    async def remove(self, server: Server) -> None:
        def write(connection: Connection) -> None:
            connection.execute("DELETE FROM store.tool_servers WHERE id = ?", [server.id])
            connection.execute("DELETE FROM store.server_grants WHERE server_id = ?", [server.id])

        await self._store.write(write)
        del self.by_id[server.id]
        await self._keep_secrets(server, Secrets())
        await self.keep_session(server, Session())
        self.announce()

    async def keep_session(self, server: Server, session: Session) -> None:
        await self._vault.keep(
            f"server/{server.id}/session", session.model_dump_json() if session.records else None
        )
        server.session = session
        self._hide(server)

    def set_state(self, server: Server, state: ServerState, problem: str | None) -> None:
        problem = problem and masker.text(problem)
        changed = (server.state, server.problem) != (state, problem)
        server.state, server.problem, server.checked_at = state, problem, now()
        if changed:
            self.announce()

    async def found_up(self, server: Server, tools: Sequence[Mapping[str, Any]]) -> None:
        listed = [
            {
                "name": tool["name"],
                "description": one_line(masker.text(tool.get("description", "")), DESCRIPTION_WIDTH),
                "annotated": annotated_group(tool),
            }
            for tool in tools
        ]
        if listed != server.listed:
            sql = "UPDATE store.tool_servers SET tools = ? WHERE id = ?"
            await self._store.execute(sql, [json.dumps(listed), server.id])
            server.listed = listed
            self.announce()
        self.set_state(server, "up", None)

    def announce(self) -> None:
        self._events.publish(ChangedEvent(topic="servers"))

    async def _keep_secrets(self, server: Server, secrets: Secrets) -> None:
        await self._vault.keep(
            f"server/{server.id}", secrets.model_dump_json() if secrets != Secrets() else None
        )
        server.secrets = secrets
        self._hide(server)

    def _hide(self, server: Server) -> None:
        masker.hide(f"server/{server.id}", [*server.secrets.to_mask(), *server.session.tokens])
