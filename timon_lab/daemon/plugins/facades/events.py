from collections.abc import Callable
from typing import TypeVar, get_args, overload

from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.plugins.line import Listener
from timon_lab.daemon.plugins.permissions import require_permissions
from timon_lab.model.errors import TimonError
from timon_lab.model.plugin_api import PluginEventName

from .base import Facade

L = TypeVar("L", bound=Listener)
READ_PERMISSION: dict[str, str] = {
    name: f"{name.partition('_')[0]}s:read" for name in get_args(PluginEventName)
}


class EventsFacade(Facade):
    @overload
    def on(self, name: PluginEventName) -> Callable[[L], L]: ...

    @overload
    def on(self, name: PluginEventName, listener: L) -> L: ...

    def on(self, name: PluginEventName, listener: L | None = None) -> L | Callable[[L], L]:
        """Have `listener(event)` called for each such event, one event at a time. It is a decorator too."""
        if name not in READ_PERMISSION:
            hint = did_you_mean(name, READ_PERMISSION) or f" There are: {', '.join(READ_PERMISSION)}."
            raise TimonError("invalid", f"There is no event {name!r}.{hint}")
        line, needed = self._line, ("events:subscribe", READ_PERMISSION[name])
        require_permissions(line.plugin, line.permissions, needed, f"Listening to {name}")

        def add(listener: L) -> L:
            line.listeners.setdefault(name, []).append(listener)
            return listener

        return add if listener is None else add(listener)
