"""A route whose request is served here or, as it came, by the server that owns the home."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from tornado.iostream import StreamClosedError
from tornado.web import Finish

from .callers import TimonHandler
from .relay import deliver

if TYPE_CHECKING:
    import httpx2

    from timon_lab.daemon.wiring import Daemon

T = TypeVar("T")

# Prefixes. No cookie or login goes from one server to the other.
REQUEST_HEADERS = ("content-type", "accept", "mcp-")
RESPONSE_HEADERS = ("content-type", "content-length", "cache-control", "allow", "mcp-", "x-accel-buffering")


class PassingHandler(TimonHandler):
    _waiting: asyncio.Task[Any] | None = None
    _hung_up = False

    def on_connection_close(self) -> None:
        """This is how an interrupted cell stops its query."""
        self._hung_up = True
        if self._waiting is not None:
            self._waiting.cancel()

    async def while_connected(self, work: Coroutine[Any, Any, T]) -> T:
        self._waiting = waiting = asyncio.create_task(work)
        if self._hung_up:
            waiting.cancel()
        try:
            return await waiting
        except asyncio.CancelledError:
            raise Finish from None

    async def daemon_or_relay(self, path: str, operation: str | None = None) -> "Daemon":
        """The daemon, if it is in this server. Otherwise the request ends here, with the owner's answer."""
        headers = {
            name: value
            for name, value in self.request.headers.items()
            if name.lower().startswith(REQUEST_HEADERS)
        }
        call = self.call(
            path, self.request.body, method=self.request.method, headers=headers, operation=operation
        )
        if (daemon := await self.while_connected(deliver(call, self.locate, self._pass_back))) is None:
            raise Finish
        return daemon

    async def _pass_back(self, response: "httpx2.Response") -> None:
        import httpx2

        self.set_status(response.status_code)
        for name, value in response.headers.items():
            if name.lower().startswith(RESPONSE_HEADERS):
                self.set_header(name, value)
        try:
            await self.flush()
            # Piece by piece: a result can be large, and MCP keeps a long call alive with pings.
            async for piece in response.aiter_bytes():
                self.write(piece)
                await self.flush()
        except (httpx2.TransportError, StreamClosedError):
            # Too late for an error. A broken connection keeps half an answer from passing for a whole one.
            self.detach().close()
