"""A plugin's tools as operations, so that the gate treats them as it does Timon's own."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import CallResult

from .handlers import Handler

# Models take tool names of up to 64 characters, and a CLI puts `mcp__timon__` in front.
LONGEST_NAME = 52
Ask = Callable[[Principal, Handler, Mapping[str, Any]], Awaitable[Any]]


class _Tool(Operation):
    @property
    def parameters(self) -> list[inspect.Parameter]:
        return []


def as_operation(plugin_id: str, handler: Handler, ask: Ask) -> Operation:
    schema = handler.schema

    class Arguments(BaseModel):
        """Only the names are checked here: the types may have validators, which are the plugin's code."""

        model_config = ConfigDict(extra="allow")

        @model_validator(mode="before")
        @classmethod
        def check_names(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
            problems = [f"{name} is missing" for name in schema.get("required", ()) if name not in given]
            problems += [f"{name[:60]} is unknown" for name in given if name not in schema["properties"]]
            if problems:
                raise handler.misuse("; ".join(problems[:5]))
            return given

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return deepcopy(schema)

    async def run(_: object, caller: Principal, /, **arguments: Any) -> CallResult:
        value = await ask(caller, handler, arguments)
        text = (
            value
            if isinstance(value, str)
            else ""
            if value is None
            else json.dumps(value, ensure_ascii=False)
        )
        return CallResult(text=text)

    run.__doc__ = handler.description
    tool = _Tool(
        name=f"plugin.{plugin_id.replace('-', '_')}.{handler.name}",
        function=run,
        right="agents:read" if handler.read_only else "plugins:use",
        writes=not handler.read_only,
        callers="all",
        featured=True,
        aliases=(),
        judged=True,
    )
    vars(tool)["arguments"] = Arguments
    if not handler.description:
        raise TimonError("invalid", f"Give {handler.label} a docstring: it tells agents what the tool does.")
    if len(tool.tool_name) > LONGEST_NAME:
        raise TimonError("invalid", f"{tool.tool_name} is over {LONGEST_NAME} characters. Shorten its name.")
    return tool
