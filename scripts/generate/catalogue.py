"""What the CLI needs to know of each operation, as JSON, so that it starts without loading the daemon."""

import inspect
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, get_args, get_origin

from timon_lab.daemon.core.operations import Operation

from .annotations import bare, treatment

PLAIN_TYPES = {
    str: "text",
    datetime: "text",
    int: "integer",
    float: "number",
    bool: "flag",
    list[str]: "texts",
}


def _parameter(parameter: inspect.Parameter) -> dict[str, Any]:
    annotation = bare(parameter.annotation)
    described = {
        "name": parameter.name,
        "type": treatment(parameter.annotation) or PLAIN_TYPES.get(annotation, "json"),
        "required": parameter.default is parameter.empty,
        "positional": parameter.kind is not parameter.KEYWORD_ONLY,
    }
    if get_origin(annotation) is Literal:
        return described | {"type": "choice", "choices": get_args(annotation)}
    return described


def _command(operation: Operation) -> dict[str, Any]:
    listed = get_args(operation.returns) if get_origin(operation.returns) is list else ()
    return {
        "operation": operation.name,
        "aliases": operation.aliases,
        "help": operation.description,
        "columns": getattr(listed[0], "headline", ()) if listed else (),
        "parameters": [_parameter(each) for each in operation.parameters],
    }


def catalogue(operations: Sequence[Operation]) -> str:
    commands = [json.dumps(_command(each)) for each in operations if each.returns is not bytes]
    return "[\n" + ",\n".join(commands) + "\n]\n"
