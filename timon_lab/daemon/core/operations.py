"""Declaring an operation. REST, MCP, the CLI and the clients are all made from these declarations."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model

from timon_lab.model.stages import kind_of

from .principals import Principal, Right

Callers = Literal["people", "agents", "plugins", "all"]
Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])


@dataclass(frozen=True)
class Brief:
    """How agents see an operation of which they need only a part."""

    description: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Lesser:
    """A right that is enough for a call which gives some of these arguments, and no other optional one."""

    right: Right
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Operation:
    name: str
    function: Callable[..., Awaitable[Any]]
    right: Right | None
    """None for what tells callers about themselves."""
    writes: bool
    callers: Callers
    featured: bool
    aliases: tuple[str, ...]
    judged: bool
    brief: Brief | None = None
    stages: tuple[str, ...] = ()
    lesser: Lesser | None = None

    @cached_property
    def tool_name(self) -> str:
        return self.name.replace(".", "_")

    @cached_property
    def tool_server(self) -> str:
        if self.name.startswith("server.relay."):
            # Not among Timon's own tools: each attached server has a route of its own.
            return "timon_relay"
        return "timon_ask" if self.name.startswith("ask.") else "timon"

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.description.partition("\n\n")[0].replace("\n", " ")

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """Those after `self` and the caller, with their annotations resolved."""
        hints = get_type_hints(self.function, include_extras=True)
        declared = list(inspect.signature(self.function).parameters.values())[2:]
        return [parameter.replace(annotation=hints[parameter.name]) for parameter in declared]

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in self.parameters
        }
        title = self.tool_name.title().replace("_", "") + "Arguments"
        return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.returns)

    def _lesser_will_do(self, caller: Principal, arguments: Mapping[str, Any]) -> bool:
        if self.lesser is None or self.lesser.right not in caller.rights:
            return False
        required = {each.name for each in self.parameters if each.default is each.empty}
        given = {name for name, value in arguments.items() if value is not None} - required
        return bool(given) and given <= set(self.lesser.arguments)

    def refusal(self, caller: Principal, arguments: Mapping[str, Any] = {}) -> str | None:
        """Why this caller may not use it, if they may not."""
        if (
            self.right is not None
            and self.right not in caller.rights
            and not self._lesser_will_do(caller, arguments)
        ):
            return caller.lack(self.right, self.name)
        if self.callers == "people" and caller.kind not in ("user", "system"):
            return f"Only a person may use {self.name}, and {caller.name} is not one. Ask the user to do it."
        if self.callers == "agents" and caller.kind != "agent":
            return f"Only an agent in a mission may use {self.name}."
        if self.callers == "plugins":
            return f"Only a plugin may use {self.name}, through its `ctx`."
        if self.stages and kind_of(caller.stage) not in self.stages:
            stages = ", ".join(self.stages)
            return f"{self.tool_name} is only for a mission that works on a task, at the stages: {stages}."
        return None


def operation(
    name: str,
    *,
    right: Right | None,
    writes: bool = False,
    callers: Callers = "people",
    featured: bool = False,
    aliases: tuple[str, ...] = (),
    judged: bool = True,
    brief: Brief | None = None,
    stages: tuple[str, ...] = (),
    lesser: Lesser | None = None,
) -> Callable[[Method], Method]:
    """Declare `async def method(self, caller, ...)` as an operation.

    Its docstring is product text. Parameters before `*` are positional on the command line.
    `featured` puts it in the short list of MCP tools, and `aliases` are further command names.
    When an agent calls one that `writes`, its permission mode decides. One that is not `judged` needs no
    approval, or asks for it in its own terms. With `stages`, only a mission at one of them has it.
    """

    def declare(function: Method) -> Method:
        declared = Operation(
            name, function, right, writes, callers, featured, aliases, judged, brief, stages, lesser
        )
        vars(function)["operation"] = declared
        return function

    return declare


def operations_of(group: type) -> Iterator[Operation]:
    for member in vars(group).values():
        if isinstance(declared := getattr(member, "operation", None), Operation):
            yield declared
