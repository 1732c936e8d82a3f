"""`tools=`: the notebook's functions as an agent's tools."""

import hashlib
import inspect
import json
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model

from timon_lab.model.errors import TimonError
from timon_lab.model.functions import FUNCTION_NAME, Function

from .outputs import problems_of
from .values import is_a, json_text

Tools = Iterable[Callable[..., Any]] | Mapping[str, Callable[..., Any]] | None


def _content(value: Any) -> Any:
    """Of a bound or default argument. One that has none to read, such as a connection, counts by its type."""
    if isinstance(value, partial | FunctionType):
        return _essence(value)
    with suppress(Exception):
        if any(
            is_a(value, *kind)
            for kind in (("pandas", "DataFrame"), ("pandas", "Series"), ("numpy", "ndarray"))
        ):
            return hashlib.sha256(pickle.dumps(value)).hexdigest()
        if not isinstance(value, Iterator):
            return json_text(value)
    return type(value).__qualname__


def _essence(value: Any) -> Any:
    """What a function does, without the cell and the line that it was written in."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_essence(each) for each in value.co_consts]
    if isinstance(value, partial):
        return (
            _essence(value.func),
            [*value.keywords],
            [_content(each) for each in (*value.args, *value.keywords.values())],
        )
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if not callable(value):
        return value
    function = inspect.unwrap(value)
    if not hasattr(function, "__code__") and not hasattr(function := type(value).__call__, "__code__"):
        return getattr(value, "__qualname__", None)
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return _essence(function.__code__), [_content(each) for each in defaults]


def _field(key: str, parameter: inspect.Parameter) -> tuple[Any, Any]:
    """Under an alias, since pydantic keeps some names for itself. CLIs drop a tool with other letters."""
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    named: dict[str, Any] = {"alias": parameter.name}
    if not parameter.name.isascii():
        named = {"alias": key, "description": parameter.name}
    if parameter.default is parameter.empty:
        return annotation, Field(**named)
    if isinstance(parameter.default, str | int | float | None):
        return annotation, Field(parameter.default, **named)
    return annotation, Field(default_factory=lambda: parameter.default, **named)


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
                f"argument_{number + 1}": each
                for number, each in enumerate(inspect.signature(function, eval_str=True).parameters.values())
                if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in fixed
            }
            fields: dict[str, Any] = {key: _field(key, each) for key, each in self._parameters.items()}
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
