"""A plugin's function as a route or a tool. All of this runs on the plugin's thread."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic_core import from_json, to_json

from timon_lab.model.errors import TimonError

RESULT_BYTES = 8_000_000


async def called(function: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    """A handler may be a plain function too."""
    result = function(*args, **kwargs)
    return await result if inspect.isawaitable(result) else result


class Handler:
    def __init__(self, kind: str, name: str, function: Callable[..., object], read_only: bool) -> None:
        self.name, self.label, self.read_only = name, f"the {kind} {name}", read_only
        self.description = inspect.getdoc(function) or ""
        self._function = function
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for number, each in enumerate(inspect.signature(function).parameters.values()):
            if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise TimonError("invalid", f"Name each argument of {self.label}: it cannot take `{each}`.")
            # By alias, so that an argument can be called `json` or `copy`.
            field = Field(... if each.default is each.empty else each.default, alias=each.name)
            fields[f"argument{number}"] = (hints.get(each.name, Any), field)
        self._arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
        self._names = [each.alias or "" for each in self._arguments.model_fields.values()]
        self.schema = self._arguments.model_json_schema() if kind == "tool" else {}

    async def answer(self, arguments: Mapping[str, Any]) -> Any:
        """Its result, as plain JSON values."""
        try:
            valid = self._arguments.model_validate(arguments)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors()[:5])
            raise self.misuse(problems) from None
        result = await called(self._function, **dict(zip(self._names, dict(valid).values(), strict=True)))
        if len(written := to_json(result, inf_nan_mode="null")) > RESULT_BYTES:
            raise TimonError("quota", f"The result of {self.label} is over 8 MB. Ask for less at a time.")
        return from_json(written)

    def misuse(self, problems: str) -> TimonError:
        takes = ", ".join(self._names) or "no arguments"
        return TimonError("invalid", f"Wrong arguments for {self.label} ({problems}). It takes: {takes}.")
