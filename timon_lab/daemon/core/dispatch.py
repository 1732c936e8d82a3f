"""The only gate: every surface calls operations through here."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError

from timon_lab.model.errors import TimonError

from .background import in_background
from .discretion import require_storable, shown
from .masking import masker
from .operations import Operation, operations_of
from .principals import Principal
from .wording import did_you_mean

SETTLE_SECONDS = 3
"""With the last export of usage, it must fit in the ten that a Hub gives a server to stop."""

Dispatch = Callable[[Principal, str, Mapping[str, Any]], Awaitable[Any]]
calling: ContextVar[Principal | None] = ContextVar("calling", default=None)
"""Whose operation is running, for what hears of a change and is not told who made it."""


class Judge(Protocol):
    """Applies an agent's permission settings to its use of Timon's own tools."""

    def denies(self, caller: Principal, operation: Operation) -> bool: ...

    def lacks(self, caller: Principal, operation: Operation) -> str | None:
        """Why the agent does not have a tool that a setting switches on."""

    async def approve(self, caller: Principal, operation: Operation, arguments: dict[str, Any]) -> None:
        """Raises unless the agent may make this change now."""


class Recorder(Protocol):
    """Keeps who asked for which change."""

    def record(
        self,
        caller: Principal,
        operation: Operation,
        arguments: Mapping[str, Any],
        result: object = None,
        error: BaseException | None = None,
    ) -> None: ...

    async def settle(self) -> None: ...


class PluginGate(Protocol):
    """Holds a call that is made through a plugin to its manifest, and to what it created."""

    def authorise(self, caller: Principal, operation: Operation) -> None: ...

    async def escort(
        self, caller: Principal, operation: Operation, arguments: Mapping[str, Any], run: Dispatch
    ) -> Any:
        """Checks the arguments, has `run` do it, and cuts the result."""


def _explain(operation: Operation, error: ValidationError) -> str:
    names = [parameter.name for parameter in operation.parameters]
    problems = []
    for problem in error.errors()[:5]:
        place = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            hint = did_you_mean(place, names) or f" It takes: {', '.join(names) or 'nothing'}."
            problems.append(f"there is no argument {place!r}.{hint}")
        else:
            problems.append(f"{place}: {problem['msg']}.")
    return f"{operation.name}: " + " ".join(problems)


def validated(operation: Operation, arguments: Mapping[str, Any]) -> BaseModel:
    try:
        return operation.arguments.model_validate(arguments)
    except ValidationError as error:
        raise TimonError("invalid", _explain(operation, error)) from None


class Dispatcher:
    def __init__(
        self, groups: Iterable[object], judge: Judge, audit: Recorder, plugins: PluginGate | None = None
    ) -> None:
        self._judge, self._audit, self._plugins = judge, audit, plugins
        self._served = {each.name: (each, group) for group in groups for each in operations_of(type(group))}
        self.on_change: list[Callable[[Principal], None]] = []
        """Each is told who has changed something."""
        self._changes: set[asyncio.Future[Any]] = set()

    async def settle(self) -> None:
        """Gives the changes that are under way time to end. One may be waiting for what never comes."""
        if self._changes:
            await asyncio.wait(self._changes, timeout=SETTLE_SECONDS)

    def add(self, operation: Operation) -> None:
        """One that is not declared in a group, such as a plugin's tool."""
        if any(each.tool_name == operation.tool_name for each in self.operations):
            raise TimonError("conflict", f"There is a tool {operation.tool_name} already. Rename this one.")
        self._served[operation.name] = (operation, None)

    def withdraw(self, operation: Operation) -> None:
        del self._served[operation.name]

    def find(self, name: str) -> Operation:
        if name not in self._served:
            raise TimonError(
                "not_found", f"There is no operation {name!r}.{did_you_mean(name, self._served)}"
            )
        return self._served[name][0]

    @property
    def operations(self) -> list[Operation]:
        return [operation for operation, _ in self._served.values()]

    def permits(self, caller: Principal, operation: Operation) -> bool:
        with suppress(TimonError):
            return bool(self.authorise(caller, operation.name))
        return False

    def authorise(self, caller: Principal, name: str, arguments: Mapping[str, Any] = {}) -> Operation:
        operation = self.find(name)
        if caller.plugin and self._plugins:
            self._plugins.authorise(caller, operation)
            if caller.kind == "plugin":
                return operation
        if refusal := self._refusal(caller, operation, arguments):
            raise TimonError("forbidden", refusal)
        return operation

    async def dispatch(self, caller: Principal, name: str, arguments: Mapping[str, Any]) -> Any:
        if not (operation := self.find(name)).writes:
            return await self._serve(caller, name, arguments)
        try:
            result = await self._serve(caller, name, arguments)
        except Exception as error:
            self._audit.record(caller, operation, arguments, error=error)
            raise
        self._audit.record(caller, operation, arguments, result)
        for hear in self.on_change:
            hear(caller)
        return result

    async def _serve(self, caller: Principal, name: str, arguments: Mapping[str, Any]) -> Any:
        try:
            operation = self.authorise(caller, name, arguments)
            if operation.right == "history:read":
                await self._audit.settle()
            if caller.plugin and self._plugins:
                return shown(operation, await self._plugins.escort(caller, operation, arguments, self._run))
            return shown(operation, await self._run(caller, name, arguments))
        except TimonError as error:
            if (message := masker.text(error.message)) != error.message:
                raise TimonError(error.code, message) from None
            raise

    async def _run(self, caller: Principal, name: str, arguments: Mapping[str, Any]) -> Any:
        valid = validated(operation := self.find(name), arguments)
        group = self._served[name][1]
        require_storable(operation, arguments)
        # What an agent does outside a mission was approved when it set that up.
        if operation.writes and operation.judged and caller.kind == "agent" and not caller.highest_mode:
            await self._judge.approve(caller, operation, valid.model_dump(mode="json", exclude_unset=True))
        running = operation.function(group, caller, **dict(valid))
        outer = calling.set(caller)
        try:
            return await (
                self._to_its_end(running, caller, operation, arguments) if operation.writes else running
            )
        except OSError as error:
            raise TimonError.from_disk(error) from error
        finally:
            calling.reset(outer)

    async def _to_its_end(
        self, running: Awaitable[Any], caller: Principal, operation: Operation, arguments: Mapping[str, Any]
    ) -> Any:
        """A caller that hangs up must leave no change half made, nor unrecorded."""

        def record(ended: asyncio.Future[Any]) -> None:
            error = asyncio.CancelledError() if ended.cancelled() else ended.exception()
            self._audit.record(caller, operation, arguments, None if error else ended.result(), error)

        self._changes.add(change := in_background(running))
        change.add_done_callback(self._changes.discard)
        try:
            return await asyncio.shield(change)
        except asyncio.CancelledError:
            change.add_done_callback(record)
            raise

    def _refusal(self, caller: Principal, operation: Operation, arguments: Mapping[str, Any]) -> str | None:
        if caller.kind == "agent" and self._judge.denies(caller, operation):
            return f"{operation.tool_name} is among the denied tools of {caller.name}. Do without it."
        if caller.kind == "agent" and (lack := self._judge.lacks(caller, operation)):
            return lack
        return operation.refusal(caller, arguments)
