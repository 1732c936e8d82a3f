"""The `ctx` that a plugin's `setup` is given."""

import logging
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, overload

from timon_lab.model.errors import TimonError
from timon_lab.model.system import Identity

from .facades import Facades
from .handlers import Handler
from .line import Line
from .state import State

F = TypeVar("F", bound=Callable[..., object])

MOST_OF_A_KIND = 100
SHORTEST_INTERVAL = 1
current_caller: ContextVar[Identity | None] = ContextVar("caller", default=None)


@dataclass(frozen=True)
class Timer:
    name: str
    seconds: float
    function: Callable[[], object]


@dataclass
class Additions:
    """What `setup` has declared. It takes effect once `setup` has returned."""

    routes: dict[str, Handler] = field(default_factory=dict)
    tools: dict[str, Handler] = field(default_factory=dict)
    timers: dict[str, Timer] = field(default_factory=dict)
    on_stop: list[Callable[[], object]] = field(default_factory=list)
    complete: bool = False

    def require_room(self, kind: str, name: str, taken: Mapping[str, object]) -> None:
        if self.complete:
            raise TimonError("conflict", f"The {kind} {name} comes too late. Add it while `setup` runs.")
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
            raise TimonError(
                "invalid", f"{name!r} cannot name a {kind}. Use lowercase letters, digits and `_`."
            )
        if name in taken:
            raise TimonError("conflict", f"There are two {kind}s named {name}. Rename one.")
        if len(taken) >= MOST_OF_A_KIND:
            raise TimonError("quota", f"A plugin has {MOST_OF_A_KIND} {kind}s at most.")


class Context(Facades):
    """A plugin's way into Timon. Its decorators return the function as it is."""

    def __init__(
        self,
        line: Line,
        additions: Additions,
        folder: Path,
        settings: Mapping[str, Any],
        state: State,
        log: logging.Logger,
    ) -> None:
        super().__init__(line)
        self._additions = additions
        self.id = line.plugin
        self.folder = folder
        """The plugin's files. Installing it again replaces them."""
        self.settings = settings
        """The manifest's settings, by name. The plugin starts afresh when one is changed."""
        self.state = state
        self.log = log
        """`timon plugin log` shows its latest lines."""

    @property
    def caller(self) -> Identity | None:
        """Who called the route or the tool that is running. None elsewhere."""
        return current_caller.get()

    @overload
    def route(self, function: F, /) -> F: ...

    @overload
    def route(self, /, *, name: str | None = None, read_only: bool = False) -> Callable[[F], F]: ...

    def route(
        self, function: F | None = None, /, *, name: str | None = None, read_only: bool = False
    ) -> F | Callable[[F], F]:
        """Serve a function to signed-in people. A `read_only` one answers GET too, and viewers."""
        add = self._adder("route", self._additions.routes, name, read_only)
        return add if function is None else add(function)

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(self, /, *, name: str | None = None, read_only: bool = False) -> Callable[[F], F]: ...

    def tool(
        self, function: F | None = None, /, *, name: str | None = None, read_only: bool = False
    ) -> F | Callable[[F], F]:
        """Offer a function to agents, described by its docstring. A `read_only` one needs no approval."""
        add = self._adder("tool", self._additions.tools, name, read_only)
        return add if function is None else add(function)

    def every(self, *, seconds: float, name: str | None = None) -> Callable[[F], F]:
        """Run a function when the plugin starts, and again this long after each run has ended."""
        if not seconds >= SHORTEST_INTERVAL:
            raise TimonError("invalid", f"A timer waits {SHORTEST_INTERVAL} second at least, not {seconds}.")

        def add(function: F) -> F:
            timer = Timer(name or function.__name__, seconds, function)
            self._additions.require_room("timer", timer.name, self._additions.timers)
            self._additions.timers[timer.name] = timer
            return function

        return add

    def on_stop(self, function: F) -> F:
        """Run a function when the plugin stops, after its tasks are cancelled. They all have two seconds."""
        self._additions.on_stop.append(function)
        return function

    def _adder(
        self, kind: str, handlers: dict[str, Handler], name: str | None, read_only: bool
    ) -> Callable[[F], F]:
        def add(function: F) -> F:
            if not callable(function):
                raise TimonError("invalid", f"Give the name by keyword: `@ctx.{kind}(name={function!r})`.")
            self._additions.require_room(kind, chosen := name or function.__name__, handlers)
            handlers[chosen] = Handler(kind, chosen, function, read_only)
            return function

        return add
