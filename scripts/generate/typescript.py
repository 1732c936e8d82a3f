"""TypeScript types for the records and operations, from the OpenAPI document."""

import json
from collections.abc import Sequence

from timon_lab.daemon.core.operations import Operation
from timon_lab.server.openapi import Schema, openapi_document

from .annotations import NOTICE

SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def _identifier(title: str) -> str:
    """A record that goes both ways has two schemas, such as `Function-Input`."""
    return title.replace("-", "")


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        return _identifier(schema["$ref"].rpartition("/")[2])
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(_type, members)))
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        item = _type(schema["items"])
        return f"({item})[]" if "|" in item else f"{item}[]"
    if schema.get("type") == "object":
        return _fields(schema) if "properties" in schema else "Record<string, unknown>"
    return SCALARS.get(schema.get("type", ""), "unknown")


def _fields(schema: Schema) -> str:
    lines = []
    for name, field in schema["properties"].items():
        if "description" in field:
            lines.append(f"  /** {field['description']} */")
        lines.append(f"  {name}{'' if name in schema.get('required', ()) else '?'}: {_type(field)};")
    return "\n".join(["{", *lines, "}"]) if lines else "Record<string, never>"


def typescript_types(operations: Sequence[Operation]) -> str:
    document = openapi_document([each for each in operations if each.returns is not bytes])
    blocks = [f"// {NOTICE}"]
    for title, schema in document["components"]["schemas"].items():
        name, body = _identifier(title), _fields(schema)
        blocks.append(
            f"export interface {name} {body}" if body[0] == "{" else f"export type {name} = {body};"
        )
    signatures = []
    for path in document["paths"].values():
        post = path["post"]
        arguments, result = (
            _type(side["content"]["application/json"]["schema"])
            for side in (post["requestBody"], post["responses"]["200"])
        )
        signatures.append(f"  /** {post['summary']} */")
        signatures.append(f'  "{post["operationId"]}": {{ arguments: {arguments}; result: {result} }};')
    return "\n\n".join([*blocks, "\n".join(["export interface Operations {", *signatures, "}"])]) + "\n"
