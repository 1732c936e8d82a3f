"""Typed values: what a run is given, and what its nodes hand on."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from timon_lab.daemon.core.nesting import is_nested_over
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.model.errors import TimonError
from timon_lab.model.workflows import ValueType, WorkflowField

INPUT_BYTES = 64 * 1024
OUTPUT_BYTES = 1024 * 1024
DEPTH = 32
_CLASSES: dict[ValueType, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "object": (dict,),
    "array": (list,),
}
WORDS: dict[ValueType, str] = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "object": "an object",
    "array": "a list",
    "any": "a value",
}


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def glimpse(value: Any) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), 80)


def require_small(value: Any, what: str, most: int) -> None:
    if is_nested_over(value, DEPTH):
        raise TimonError("quota", f"{what} is nested over {DEPTH} levels deep. Flatten it.")
    try:
        size = len(as_json(value).encode())
    except (ValueError, TypeError):
        raise TimonError("invalid", f"{what} holds something that JSON cannot, such as NaN.") from None
    if size > most:
        raise TimonError(
            "quota", f"{what} is over {most // 1024:,} KiB. Put large data in a file, and pass its path."
        )


def converted(value: Any, kind: ValueType) -> Any:
    """Raises ValueError if it does not fit. A form or a trigger gives text, so "3" is a number too."""
    if kind == "any":
        return value
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if kind != "string" and isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value.lower() if kind == "boolean" else value, allow_inf_nan=False)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) not in _CLASSES[kind] or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError(f"must be {WORDS[kind]}, not {glimpse(value)}")
    return value


def fitted(value: Any, field: WorkflowField) -> Any:
    value = converted(value, field.type)
    if field.choices and value not in field.choices:
        raise ValueError(f"must be one of {', '.join(map(glimpse, field.choices))}, not {glimpse(value)}")
    return value


def checked(given: Mapping[str, Any], fields: Sequence[WorkflowField], noun: str) -> dict[str, Any]:
    """With the defaults filled in. `noun` is "input" or "output"."""
    names, values, faults = [each.name for each in fields], dict[str, Any](), []
    for name in (name for name in given if name not in names):
        hint = did_you_mean(name, names) or f" It takes: {', '.join(names) or 'none'}."
        faults.append(f"There is no {noun} {one_line(name, 60)!r}.{hint}")
    for field in fields:
        if (value := given.get(field.name)) is None:
            values[field.name] = field.default
            if field.required:
                faults.append(f"The {noun} `{field.name}` is missing. Give {WORDS[field.type]}.")
            continue
        try:
            values[field.name] = fitted(value, field)
        except ValueError as error:
            faults.append(f"The {noun} `{field.name}` {error}.")
    if faults:
        raise TimonError("invalid", " ".join(faults[:5]))
    return values


def schema_of(fields: Sequence[WorkflowField]) -> dict[str, Any]:
    def described(field: WorkflowField) -> dict[str, Any]:
        kind = None if field.type == "any" else field.type
        parts = {"type": kind, "description": field.description, "enum": field.choices}
        return {name: part for name, part in parts.items() if part}

    return {
        "type": "object",
        "properties": {each.name: described(each) for each in fields},
        "required": [each.name for each in fields if each.required],
        "additionalProperties": False,
    }
