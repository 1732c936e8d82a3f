"""A plugin's line to the daemon. Calls hop from its loop to the daemon's, and events the other way."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import Context, ContextVar
from copy import deepcopy
from typing import Any, Literal

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.plugin_api import PluginEvent
from timon_lab.model.plugin_errors import PluginAutomationError

WAITING_EVENTS = 1000
AUTOMATIONS = ("routine.", "trigger.", "pipeline.", "workflow.")
Asker = Principal | Literal["job", "anonymous"]
Listener = Callable[[PluginEvent], Awaitable[object] | None]
Hear = Callable[[Listener, PluginEvent], Awaitable[None]]
"""Runs a listener on the plugin's loop, and keeps its errors from the delivery."""

_asker: ContextVar[Asker] = ContextVar("asker", default="job")


class Line:
    """Made on the daemon's loop. Whatever the plugin does outside `request` is a job."""

    def __init__(
        self,
        plugin: str,
        permissions: frozenset[str],
        call: Callable[[Asker, str, dict[str, Any]], Awaitable[Any]],
        loop: asyncio.AbstractEventLoop,
        hear: Hear,
    ) -> None:
        self.plugin, self.permissions, self.closed = plugin, permissions, False
        self.listeners: dict[str, list[Listener]] = {}
        self._call, self._loop, self._hear = call, loop, hear
        self._daemon = asyncio.get_running_loop()
        self._waiting: deque[tuple[int, PluginEvent, Asker]] = deque(maxlen=WAITING_EVENTS)
        self._sent = self._handled = 0
        self._delivery: asyncio.Task[None] | None = None

    def request(self, caller: Principal | None) -> AbstractContextManager[None]:
        """Calls made inside are this caller's, also from tasks that start there. None is anonymous."""
        return _asking(caller or "anonymous")

    def close(self) -> None:
        """No call passes from now on, and no event is delivered."""
        self.closed = True

    async def call(self, operation: str, /, **arguments: Any) -> Any:
        """An argument that is None is left out."""
        given = deepcopy({name: each for name, each in arguments.items() if each is not None})
        if self.closed or self._daemon.is_closed():
            raise TimonError("unavailable", f"The plugin {self.plugin} has been stopped.")
        answer = asyncio.run_coroutine_threadsafe(self._answer(_asker.get(), operation, given), self._daemon)
        return await asyncio.wrap_future(answer)

    def post(self, event: PluginEvent, asker: Asker) -> None:
        """From the daemon's loop, which never waits: past the bound, the oldest event is dropped."""
        self._sent += 1
        has_room = len(self._waiting) < WAITING_EVENTS
        self._waiting.append((self._sent, event, asker))
        # A loop that is blocked would gather one callback for each event, without bound.
        if has_room:
            with suppress(RuntimeError):  # Its loop has just been closed.
                self._loop.call_soon_threadsafe(self._wake, context=Context())

    async def _answer(self, asker: Asker, operation: str, arguments: dict[str, Any]) -> Any:
        try:
            # A copy, since the daemon goes on using its own records on another thread.
            return deepcopy(await self._call(asker, operation, arguments))
        except TimonError as error:
            if type(error) is TimonError and operation.startswith(AUTOMATIONS):
                raise PluginAutomationError(error.code, error.message) from None
            raise

    def _wake(self) -> None:
        if self._delivery is None or self._delivery.done():
            self._delivery = self._loop.create_task(self._deliver())

    async def _deliver(self) -> None:
        while self._waiting and not self.closed:
            number, event, asker = self._waiting.popleft()
            event.missed, self._handled = number - self._handled - 1, number
            for listener in list(self.listeners.get(event.name, ())):
                # In a task of its own, since a listener can leave its task cancelled.
                with _asking(asker):
                    await asyncio.wait([asyncio.ensure_future(self._hear(listener, event))])


@contextmanager
def _asking(asker: Asker) -> Iterator[None]:
    token = _asker.set(asker)
    try:
        yield
    finally:
        _asker.reset(token)
