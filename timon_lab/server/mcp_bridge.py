"""Serves MCP on Jupyter's port, by passing each request to the SDK's ASGI interface."""

import asyncio
from collections.abc import MutableMapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tornado.iostream import StreamClosedError

from timon_lab.daemon.core.imports import load
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError

from .hosting import DaemonHost
from .passing import PassingHandler

if TYPE_CHECKING:
    from timon_lab.daemon.core.dispatch import Dispatcher


class McpHandler(PassingHandler):
    takes_jupyter_login = False
    surface = "mcp"

    def initialize(self, host: DaemonHost) -> None:
        super().initialize(host)
        self._inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()

    async def post(self, server: str) -> None:
        if "Origin" in self.request.headers:
            self.refuse(TimonError("forbidden", "MCP is not for web pages. Use the REST routes."))
        try:
            with self.host.serving():
                daemon = await self.daemon_or_relay(f"timon/mcp/{server}")
                await self._serve(daemon.dispatcher, self.caller(daemon), server)
        except TimonError as error:
            self.refuse(error)

    async def _serve(self, dispatcher: "Dispatcher", caller: Principal, server: str) -> None:
        # The SDK takes over a second to import, which Jupyter's start does not wait for.
        await load("timon_lab.server.mcp_server")
        from timon_lab.daemon.missions.process import TOOL_SERVERS

        from .mcp_server import serve_request

        if server not in TOOL_SERVERS and caller.kind != "agent":
            raise TimonError(
                "not_found", "Timon's tools are at timon/mcp/timon. Other servers are only relayed to agents."
            )

        scope = {
            "type": "http",
            "method": "POST",
            "path": self.request.path,
            "query_string": b"",
            "headers": [
                (name.lower().encode(), value.encode("latin-1"))
                for name, value in self.request.headers.get_all()
            ],
        }
        self._inbox.put_nowait({"type": "http.request", "body": self.request.body})
        await serve_request(dispatcher, caller, server, scope, self._inbox.get, self._send)

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self._inbox.put_nowait({"type": "http.disconnect"})

    async def _send(self, message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self.set_status(message["status"])
            for name, value in message["headers"]:
                self.set_header(name.decode(), value)
        else:
            self.write(message.get("body", b""))
        with suppress(StreamClosedError):
            await self.flush()
