"""Carries a widget's calls and events through the kernel, for a page that has no Jupyter server.

It uses the widget's custom messages, which no notebook saves. The page's side is widget/kernelTransport.ts.
"""

import asyncio
import json
import re
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

from timon_lab.client.async_transport import call
from timon_lab.client.transport import Route
from timon_lab.model.errors import HTTP_STATUS, TimonError

Send = Callable[[dict[str, Any], list[bytes]], None]

# A page that is closed cannot say so. So events flow this long, and a page that is still there asks again.
LISTEN_SECONDS = 45.0
FRAME_SECONDS = 0.05
STOPPED = "Timon is not running. Start it with `timon daemon start`, or use it in a cell."


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """In a thread of its own: a call must hold up no cell, and a cell must hold up no event."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="timon-widgets", daemon=True).start()
    return loop


def _request(path: object, buffers: Sequence[bytes | memoryview]) -> tuple[str, dict[str, Any]]:
    try:
        named = re.fullmatch(r"timon/api/([a-z_/]+)", str(path))
        if named and isinstance(arguments := json.loads(bytes(buffers[0])), dict):
            return named[1].replace("/", "."), arguments
    except (ValueError, IndexError):
        pass
    raise TimonError("invalid", "A widget's call needs an operation's path and a JSON object.")


async def _call_if_running(route: Route, operation: str, arguments: dict[str, Any]) -> bytes:
    try:
        return await call(route, operation, arguments)
    except TimonError:
        if route.found or route.home.is_owned():
            raise
        raise TimonError("unavailable", STOPPED) from None


class KernelBridge:
    def __init__(self, route: Route, send: Send) -> None:
        self._route, self._send = route, send
        self._listeners: dict[str, Future[None]] = {}

    def receive(self, message: dict[str, Any], buffers: Sequence[bytes | memoryview]) -> None:
        """Called on the kernel's thread, so it waits for nothing."""
        match message:
            case {"kind": "call", "id": str(key), "path": path}:
                self._begin(key, self._answer(key, path, buffers, self._route.for_a_turn()))
            case {"kind": "listen", "id": str(key), "after": int() | None as after}:
                self._stop(key)
                self._listeners = {each: job for each, job in self._listeners.items() if not job.done()}
                self._listeners[key] = self._begin(key, self._listen(key, after, self._route.for_a_turn()))
            case {"kind": "stop", "id": str(key)}:
                self._stop(key)

    def close(self) -> None:
        """Calls are left to finish: one may be a message that the user has just sent."""
        for key in list(self._listeners):
            self._stop(key)

    def _stop(self, key: str) -> None:
        if listener := self._listeners.pop(key, None):
            listener.cancel()

    def _begin(self, key: str, work: Coroutine[Any, Any, None]) -> Future[None]:
        self._send({"kind": "taken", "id": key}, [])
        return asyncio.run_coroutine_threadsafe(work, _loop())

    async def _answer(
        self, key: str, path: object, buffers: Sequence[bytes | memoryview], quiet: Route
    ) -> None:
        """`quiet` starts no daemon. What a page does unasked must not undo `timon daemon stop`."""
        try:
            operation, arguments = _request(path, buffers)
            # A page that has lost the events asks this to learn why.
            if operation == "whoami":
                status, body = 200, await _call_if_running(quiet, operation, arguments)
            else:
                status, body = 200, await call(self._route, operation, arguments)
        except Exception as error:
            # Whatever it is, the page is waiting, and nothing else would show it.
            known = error if isinstance(error, TimonError) else TimonError("unavailable", repr(error))
            status, body = HTTP_STATUS[known.code], json.dumps(known.as_json()).encode()
        self._send({"kind": "answer", "id": key, "status": status}, [body])

    async def _listen(self, key: str, after: int | None, quiet: Route) -> None:
        deadline, timeout = time.monotonic() + LISTEN_SECONDS, 0.0
        try:
            while timeout >= 0:
                # Only a view's first read starts a daemon.
                route = self._route if after is None else quiet
                body = await call(route, "mission.events", {"after": after, "timeout": timeout})
                cursor = json.loads(body)["cursor"]
                self._send({"kind": "events", "id": key, "after": after, "cursor": cursor}, [body])
                await asyncio.sleep(FRAME_SECONDS)
                after, timeout = cursor, deadline - time.monotonic()
        except (TimonError, OSError):
            self._send({"kind": "lost", "id": key}, [])
        else:
            self._send({"kind": "lapsed", "id": key}, [])
