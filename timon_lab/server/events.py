"""The WebSocket on which browsers hear what happens. It stays open when another server takes the home."""

import asyncio
import math
import time
from typing import Any

from jupyter_server.base.websocket import WebSocketMixin
from pydantic_core import from_json
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from timon_lab.model.errors import TimonError

from .callers import TimonHandler

FRAME_SECONDS = 0.016
EVENT_SECONDS = 0.002
"""The pause after a batch grows with its size, up to a frame: one chat is sent at once, and many together."""
VISIT_SECONDS = 120.0
"""After this a visitor's socket is closed, so that the next one asks the Hub who they are by then."""
SIGN_IN_AGAIN = 4000


class EventsHandler(WebSocketMixin, WebSocketHandler, TimonHandler):
    _sending: asyncio.Task[None] | None = None
    # JupyterHub's proxy takes a browser's pong for activity. The batches keep the connection open instead.
    ping_interval = 0

    async def get(self, *args: Any, **kwargs: Any) -> None:
        try:
            self._first = await self._read(self.get_query_argument("after", "") or None, timeout=0)
        except TimonError as error:
            self.refuse(error)
        # The socket may outlast what the Hub said, and must not repeat it over something newer.
        self._until = time.monotonic() + VISIT_SECONDS if self._visitor else math.inf
        self._visitor = None
        await super().get(*args, **kwargs)

    def open(self, *args: str, **kwargs: str) -> None:
        super().open(*args, **kwargs)
        self._sending = asyncio.create_task(self._send())

    def on_message(self, message: str | bytes) -> None:
        """Clients only listen."""

    def on_close(self) -> None:
        if self._sending is not None:
            self._sending.cancel()

    async def _read(self, after: int | str | None, timeout: float) -> bytes:
        return await self.ask("mission.events", {"after": after, "timeout": timeout})

    async def _send(self) -> None:
        message = self._first
        try:
            while True:
                # Nothing queues up for a slow client: it falls behind, and is told to start afresh.
                await self.write_message(message)
                if time.monotonic() > self._until:
                    self.close(SIGN_IN_AGAIN)
                    return
                batch = from_json(message)
                await asyncio.sleep(min(FRAME_SECONDS, EVENT_SECONDS * len(batch["events"])))
                message = await self._read(batch["cursor"], timeout=45)
        except (WebSocketClosedError, TimonError):
            self.close()
