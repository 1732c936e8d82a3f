"""The connections of missions to their servers. Each mission has its own, which end with its process."""

import asyncio
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.imports import load
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from .attachments import Attachments
from .catalogue import Catalogue, Server
from .targets import HungUp, SessionLost, Target, Unreachable, own_folder, target_of

if TYPE_CHECKING:
    from .connection import Connection
    from .oauth import SignIns

Json = dict[str, Any]
LIST_SECONDS = 20
"""CLIs wait about 30 seconds for a server's tools."""
CHECK_SECONDS = 45
RETRY_SECONDS = 3
"""How long a turn waits for a server that was down."""


@dataclass
class Line:
    """One mission's process."""

    agent_id: str
    cwd: str
    stage: str | None
    connections: dict[str, "Connection"] = field(default_factory=dict)
    offered: dict[str, list[str] | None] = field(default_factory=dict)
    """The tools that its CLI was told of, by the server's ID. None for a server that was down."""


class Relay:
    def __init__(
        self, home: Home, agents: Agents, vault: Vault, catalogue: Catalogue, attachments: Attachments
    ) -> None:
        self._home, self._agents, self._vault = home, agents, vault
        self._catalogue, self._attachments = catalogue, attachments
        self._lines: dict[str, Line] = {}
        self._open: set[Connection] = set()
        self._sign_ins: SignIns | None = None
        self._stopping = False

    def admit(self, mission_id: str, agent_id: str, cwd: str, stage: str | None) -> None:
        self._lines[mission_id] = Line(agent_id, cwd, stage)

    async def release(self, mission_id: str) -> None:
        if line := self._lines.pop(mission_id, None):
            await asyncio.gather(*map(self._close, line.connections.values()))

    async def close(self) -> None:
        self._stopping = True
        await asyncio.gather(*map(self._close, list(self._open)))

    async def prune(self) -> None:
        """Ends the connections to servers that were detached or removed."""
        unwanted = [
            line.connections.pop(key)
            for line in self._lines.values()
            for key in line.connections.keys() - self._attachments.in_effect(line.agent_id, line.stage).keys()
        ]
        await asyncio.gather(*map(self._close, unwanted))

    async def forget(self, server: Server) -> None:
        await self.prune()
        await asyncio.to_thread(shutil.rmtree, own_folder(self._home, server), ignore_errors=True)

    def target(self, server: Server, agent: Agent | None, cwd: str | None = None) -> Target:
        return target_of(self._home, self._vault, server, agent, cwd)

    async def sign_ins(self) -> "SignIns":
        if self._sign_ins is None:
            await load(".connection", __package__)
        from .oauth import SignIns

        self._sign_ins = self._sign_ins or SignIns(self._catalogue)
        return self._sign_ins

    async def check(self, server: Server, agent: Agent | None) -> None:
        """Finds out the server's state and tools, with a connection of its own."""
        sign_ins = await self.sign_ins()
        with suppress(Unreachable), self._watching(server):
            connection = self._connect(self.target(server, agent), sign_ins)
            try:
                await self._list(server, connection, CHECK_SECONDS, fresh=True)
            finally:
                await asyncio.shield(in_background(self._close(connection)))

    async def offer(self, mission_id: str, server: Server) -> list[Json]:
        """The granted tools, for the mission's CLI. A server that is down has none."""
        line = self._line(mission_id)
        tools = await self._granted(mission_id, server, LIST_SECONDS, fresh=True)
        line.offered[server.id] = None if tools is None else [each["name"] for each in tools]
        return tools or []

    async def outdated(self, mission_id: str) -> bool:
        """Whether the mission's CLI, which lists its tools once, would now be told of others."""

        async def differs(server: Server, offered: list[str] | None) -> bool:
            try:
                tools = await self._granted(mission_id, server, RETRY_SECONDS, fresh=False)
            except TimonError:
                return True  # Its process was ending meanwhile.
            return tools is not None and [each["name"] for each in tools] != (offered or [])

        line, servers = self._lines.get(mission_id), self._catalogue.by_id
        told = [
            (servers[key], names) for key, names in (line.offered if line else {}).items() if key in servers
        ]
        return any(await asyncio.gather(*(differs(*each) for each in told)))

    async def tools(
        self, mission_id: str, server: Server, seconds: float = LIST_SECONDS, fresh: bool = False
    ) -> list[Json]:
        """All that the server has, granted or not."""
        with self._watching(server):
            connection = await self._connection(mission_id, server)
            try:
                return await self._list(server, connection, seconds, fresh)
            except Unreachable:
                if not connection.lost:
                    raise
            return await self._list(server, await self._connection(mission_id, server), seconds, fresh)

    async def call(
        self, mission_id: str, server: Server, tool: str, arguments: Json, repeatable: bool
    ) -> Json:
        with self._watching(server):
            connection = await self._connection(mission_id, server)
            try:
                result = await connection.call(tool, arguments)
            except Unreachable as error:
                if not connection.lost or not (repeatable or isinstance(error, SessionLost)):
                    raise
                result = await (await self._connection(mission_id, server)).call(tool, arguments)
        self._catalogue.set_state(server, "up", None)
        return result

    async def _granted(
        self, mission_id: str, server: Server, seconds: float, fresh: bool
    ) -> list[Json] | None:
        line = self._line(mission_id)
        if (grant := self._attachments.in_effect(line.agent_id, line.stage).get(server.id)) is None:
            return []
        try:
            tools = await self.tools(mission_id, server, seconds, fresh)
        except Unreachable:
            return None
        return [each for each in tools if grant.covers(each["name"], server.group_of(each))]

    async def _list(
        self, server: Server, connection: "Connection", seconds: float, fresh: bool
    ) -> list[Json]:
        reached_by = server.reached_by
        try:
            async with asyncio.timeout(seconds):
                tools = await connection.tools(fresh)
        except TimeoutError:
            raise Unreachable("It did not list its tools in time. It may still be starting.") from None
        if server.reached_by == reached_by:
            await self._catalogue.found_up(server, tools)
        return tools

    def _line(self, mission_id: str) -> Line:
        if mission_id not in self._lines:
            raise TimonError("unavailable", "The mission's process has ended.")
        return self._lines[mission_id]

    async def _connection(self, mission_id: str, server: Server) -> "Connection":
        """A new one if the last has ended, or if the server's settings or secrets have changed."""
        sign_ins = await self.sign_ins()
        while True:
            line = self._line(mission_id)
            target = self.target(server, self._agents.with_id(line.agent_id), line.cwd)
            if (connection := line.connections.get(server.id)) is None:
                connection = line.connections[server.id] = self._connect(target, sign_ins)
            if connection.usable and connection.target == target:
                return connection
            # First, since two processes may not be able to share a profile or a port.
            await self._close(connection)
            if line.connections.get(server.id) is connection:
                del line.connections[server.id]

    def _connect(self, target: Target, sign_ins: "SignIns") -> "Connection":
        from .connection import Connection

        if self._stopping:
            raise TimonError.stopping()
        self._open.add(connection := Connection(self._home, target, sign_ins))
        return connection

    async def _close(self, connection: "Connection") -> None:
        await connection.close()
        self._open.discard(connection)

    @contextmanager
    def _watching(self, server: Server) -> Iterator[None]:
        reached_by = server.reached_by
        try:
            yield
        except Unreachable as error:
            if server.reached_by == reached_by and not isinstance(error, HungUp):
                self._catalogue.set_state(server, error.state, error.message)
            raise
