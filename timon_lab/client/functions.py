"""`tools=`: the notebook's functions as an agent's tools."""

import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import CodeType
from typing import Any

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model

from timon_lab.model.errors import TimonError
from timon_lab.model.functions import FUNCTION_NAME, Function

from .outputs import problems_of

Tools = Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]] | None


def _essence(value: Any) -> Any:
    """What a function does, without the cell and the line that it was written in."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_essence(each) for each in value.co_consts]
    if isinstance(value, partial):
        return _essence(value.func), repr(value.args), repr(value.keywords)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if callable(value):
        function = inspect.unwrap(value)
        code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
        return _essence(code) if code else getattr(function, "__qualname__", None)
    return value


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    """Under an alias, since pydantic keeps some names for itself."""
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    if parameter.default is parameter.empty:
        return annotation, Field(alias=parameter.name)
    if isinstance(parameter.default, str | int | float | None):
        return annotation, Field(parameter.default, alias=parameter.name)
    return annotation, Field(default_factory=lambda: parameter.default, alias=parameter.name)


class Tool:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TimonError("invalid", f"A tool is a function, and {function!r} is not. Pass f, not f().")
        if not re.fullmatch(FUNCTION_NAME, name):
            rule = 'Use up to 48 of a-z, A-Z, 0-9 and _, as in tools={"lookup": f}.'
            raise TimonError("invalid", f"{name!r} cannot name a tool. {rule}")
        self._function = function
        fixed = function.keywords if isinstance(function, partial) else {}
        try:
            self._parameters = {
                f"p{number}": each
                for number, each in enumerate(inspect.signature(function, eval_str=True).parameters.values())
                if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in fixed
            }
            fields: dict[str, Any] = {key: _field(each) for key, each in self._parameters.items()}
            self._arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)
            schema = self._arguments.model_json_schema()
        except (PydanticUserError, NameError, ValueError) as error:
            why = str(error).partition("\n")[0].partition(". ")[0]
            fix = "Give it arguments that JSON can carry, and let it use the notebook's variables."
            raise TimonError("invalid", f"{name} cannot be a tool: {why}. {fix}") from None
        description = inspect.getdoc(function.func if isinstance(function, partial) else function)
        self.described = Function(
            name=name,
            description=(description or "A function of the user's notebook.")[:10_000],
            parameters=schema,
            fingerprint=hashlib.sha256(repr(_essence(function)).encode()).hexdigest(),
        )

    def __call__(self, arguments: dict[str, Any]) -> Any:
        try:
            valid = self._arguments.model_validate_json(json.dumps(arguments))
        except ValidationError as error:
            raise TypeError(f"The arguments do not fit.\n{problems_of(error, '')}") from None
        given = [(each, getattr(valid, key)) for key, each in self._parameters.items()]
        return self._function(
            *(value for each, value in given if each.kind is each.POSITIONAL_ONLY),
            **{each.name: value for each, value in given if each.kind is not each.POSITIONAL_ONLY},
        )


def tools_of(tools: Tools) -> list[Tool]:
    if callable(tools) or isinstance(tools, str):
        raise TimonError("invalid", "Pass the functions in a list: tools=[f].")
    if isinstance(tools, Mapping):
        return [Tool(name, function) for name, function in tools.items()]
    return [
        Tool(getattr(each.func if isinstance(each, partial) else each, "__name__", type(each).__name__), each)
        for each in tools or ()
    ]
