"""The only gate: every surface calls operations through here."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Protocol

from pydantic import ValidationError

from timon_lab.model.errors import TimonError

from .background import in_background
from .discretion import require_storable, shown
from .masking import masker
from .operations import Operation, operations_of
from .principals import Principal
from .wording import did_you_mean

Dispatch = Callable[[Principal, str, Mapping[str, Any]], Awaitable[Any]]


class Judge(Protocol):
    """Applies an agent's permission settings to its use of Timon's own tools."""

    def denies(self, caller: Principal, operation: Operation) -> bool: ...

    def lacks(self, caller: Principal, operation: Operation) -> str | None:
        """Why the agent does not have a tool that a setting switches on."""

    async def approve(self, caller: Principal, operation: Operation, arguments: dict[str, Any]) -> None:
        """Raises unless the agent may make this change now."""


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


class Dispatcher:
    def __init__(self, groups: Iterable[object], judge: Judge) -> None:
        self._judge = judge
        self._served = {each.name: (each, group) for group in groups for each in operations_of(type(group))}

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
        return self._refusal(caller, operation) is None

    def authorise(self, caller: Principal, name: str) -> Operation:
        operation = self.find(name)
        if refusal := self._refusal(caller, operation):
            raise TimonError("forbidden", refusal)
        return operation

    async def dispatch(self, caller: Principal, name: str, arguments: Mapping[str, Any]) -> Any:
        try:
            operation = self.authorise(caller, name)
            return shown(operation, await self._run(caller, operation, arguments))
        except TimonError as error:
            if (message := masker.text(error.message)) != error.message:
                raise TimonError(error.code, message) from None
            raise

    async def _run(self, caller: Principal, operation: Operation, arguments: Mapping[str, Any]) -> Any:
        try:
            valid = operation.arguments.model_validate(arguments)
        except ValidationError as error:
            raise TimonError("invalid", _explain(operation, error)) from None
        require_storable(operation, arguments)
        # What an agent does outside a mission was approved when it set that up.
        if operation.writes and operation.judged and caller.kind == "agent" and not caller.highest_mode:
            await self._judge.approve(caller, operation, valid.model_dump(mode="json", exclude_unset=True))
        running = operation.function(self._served[operation.name][1], caller, **dict(valid))
        try:
            # A caller that hangs up must not leave a change half made.
            return await (asyncio.shield(in_background(running)) if operation.writes else running)
        except OSError as error:
            raise TimonError.from_disk(error) from error

    def _refusal(self, caller: Principal, operation: Operation) -> str | None:
        if caller.kind == "agent" and self._judge.denies(caller, operation):
            return f"{operation.tool_name} is among the denied tools of {caller.name}. Do without it."
        if caller.kind == "agent" and (lack := self._judge.lacks(caller, operation)):
            return lack
        return operation.refusal(caller)
