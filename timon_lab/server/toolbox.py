"""The operations as one caller's tools: a short list, and four tools that reach the rest."""

import json
from functools import cache
from typing import Any

from timon_lab.daemon.core.dispatch import Dispatcher
from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import CallResult, Function
from timon_lab.model.tools import Illustrated, Picture

Json = dict[str, Any]
Content = list[str | Picture]
RESULT_CHARACTERS = 200_000
_TEXT = {"type": "string"}
_CALL = {"name": _TEXT, "arguments": {"type": "object"}}


def _tool(name: str, description: str, schema: Json, writes: bool) -> Json:
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": not writes},
        # Claude Code would otherwise hide the tool behind its own search.
        "_meta": {"anthropic/alwaysLoad": True},
    }


def _finder(name: str, description: str, properties: Json, writes: bool = False) -> Json:
    return _tool(
        name, description, {"type": "object", "properties": properties, "required": [*properties][:1]}, writes
    )


FINDERS = (
    _finder(
        "tool_search", "Find Timon tools that are not listed. An empty query shows all.", {"query": _TEXT}
    ),
    _finder("tool_describe", "Show a Timon tool's description and arguments.", {"name": _TEXT}),
    _finder("tool_read", "Call a Timon tool that only reads.", _CALL),
    _finder(
        "tool_write", "Call a Timon tool that changes something. The user may be asked first.", _CALL, True
    ),
)


@cache
def _described(operation: Operation, whole: bool = False) -> Json:
    schema, description = operation.arguments.model_json_schema(), operation.description
    if operation.brief and not whole:
        schema.pop("$defs", None)
        schema["properties"] = {name: schema["properties"][name] for name in operation.brief.arguments}
        description = operation.brief.description
    for titled in (schema, *schema["properties"].values()):
        titled.pop("title", None)
    return _tool(operation.tool_name, description, schema, operation.writes)


def _text_argument(arguments: Json, key: str) -> str:
    if not isinstance(value := arguments.get(key), str):
        raise TimonError("invalid", f"Pass `{key}` as a string.")
    return value


class Toolbox:
    def __init__(self, dispatcher: Dispatcher, caller: Principal, server: str) -> None:
        self._dispatcher, self._caller = dispatcher, caller
        self._finders = {tool["name"]: tool for tool in FINDERS if server == "timon"}
        self._served = {
            each.tool_name: each
            for each in dispatcher.operations
            if each.tool_server == server and each.returns is not bytes
        }

    async def listed(self) -> list[Json]:
        featured = [
            _described(each)
            for each in self._served.values()
            if each.featured and self._dispatcher.permits(self._caller, each)
        ]
        offered = [
            _tool(each.name, each.description, each.parameters, True) for each in await self._functions()
        ]
        return [*featured, *offered, *self._finders.values()]

    async def call(self, name: str, arguments: Json) -> Content:
        if name not in self._finders:
            if name not in self._served and name in [each.name for each in await self._functions()]:
                return await self._run(self._find("function_call"), {"name": name, "arguments": arguments})
            return await self._run(self._find(name), arguments)
        if name == "tool_search":
            return [self._search(_text_argument(arguments, "query"))]
        operation = self._find(_text_argument(arguments, "name"))
        if name != "tool_write":
            # A change is left to `dispatch`, which records its refusal.
            self._dispatcher.authorise(self._caller, operation.name)
        if name == "tool_describe":
            return [json.dumps(_described(operation, whole=self._caller.kind != "agent"))]
        if name == "tool_read" and operation.writes:
            raise TimonError("invalid", f"{operation.tool_name} changes something. Call it with tool_write.")
        if not isinstance(passed := arguments.get("arguments") or {}, dict):
            raise TimonError("invalid", "Pass `arguments` as an object.")
        return await self._run(operation, passed)

    async def _functions(self) -> list[Function]:
        """Those of the notebook that waits on the caller's turn."""
        listing = self._served.get("function_list")
        if listing is None or not self._dispatcher.permits(self._caller, listing):
            return []
        return list(await self._dispatcher.dispatch(self._caller, listing.name, {}))

    def _permitted(self) -> list[Operation]:
        return [each for each in self._served.values() if self._dispatcher.permits(self._caller, each)]

    def _find(self, name: str) -> Operation:
        if (operation := self._served.get(name.replace(".", "_"))) is None:
            hint = did_you_mean(name, [each.tool_name for each in self._permitted()])
            raise TimonError(
                "not_found", f"There is no tool {name!r}.{hint} tool_search, on `timon`, finds them."
            )
        return operation

    def _search(self, query: str) -> str:
        words = query.lower().split()[:20]

        def hits(operation: Operation) -> int:
            return sum(
                2 * (word in operation.tool_name) + (word in operation.description.lower()) for word in words
            )

        found = sorted(
            (each for each in self._permitted() if hits(each) or not words), key=hits, reverse=True
        )
        lines = [
            f"{each.tool_name} ({'tool_write' if each.writes else 'tool_read'}): {each.summary}"
            for each in found
        ]
        return "\n".join(lines) or "No tool that you may use matches. An empty query shows them all."

    async def _run(self, operation: Operation, arguments: Json) -> Content:
        result = await self._dispatcher.dispatch(self._caller, operation.name, arguments)
        pictures = result.pictures if isinstance(result, Illustrated) else []
        apart = {"pictures"} if isinstance(result, Illustrated) else None
        text = "Done." if result is None else operation.result.dump_json(result, exclude=apart).decode()
        if isinstance(result, CallResult):
            text = result.text or "Done."
            if result.failed:
                raise TimonError("invalid", text[:RESULT_CHARACTERS])
        if isinstance(result, list):
            # Some CLIs reject a result that is not an object.
            text = f'{{"items":{text}}}'
        if len(text) > RESULT_CHARACTERS:
            text = text[:RESULT_CHARACTERS] + "\n[cut: ask for less, with a filter or a lower limit]"
        return [text, *pictures]
