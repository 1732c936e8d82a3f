"""The OpenAPI document of the REST routes."""

from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from timon_lab.daemon.core.operations import Operation
from timon_lab.model.errors import HTTP_STATUS
from timon_lab.model.version import __version__

Schema = dict[str, Any]

_FAILURE: Schema = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {"code": {"enum": list(HTTP_STATUS)}, "message": {"type": "string"}},
        }
    },
}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _path(operation: Operation, arguments: Schema, result: Schema, components: Schema) -> Schema:
    success = {"content": {"application/octet-stream": {}}} if operation.returns is bytes else _json(result)
    shared = {
        "summary": operation.summary,
        "description": operation.description,
        "x-right": operation.right,
        "responses": {
            "200": {"description": "Done", **success},
            "default": {
                "description": "Refused or failed",
                **_json({"$ref": "#/components/schemas/Failure"}),
            },
        },
    }
    path: Schema = {"post": {**shared, "operationId": operation.name, "requestBody": _json(arguments)}}
    if not operation.writes:
        fields = components[operation.arguments.__name__]
        parameters = [
            {"name": name, "in": "query", "required": name in fields.get("required", ()), "schema": schema}
            for name, schema in fields["properties"].items()
        ]
        path["get"] = {**shared, "parameters": parameters}
    return path


def openapi_document(operations: Sequence[Operation], base_url: str = "/") -> Schema:
    wanted: list[tuple[str, JsonSchemaMode, TypeAdapter[Any]]] = []
    for each in operations:
        wanted += [
            (each.name, "validation", TypeAdapter(each.arguments)),
            (each.name, "serialization", each.result),
        ]
    schemas, shared = TypeAdapter.json_schemas(wanted, ref_template="#/components/schemas/{model}")
    components = {**shared["$defs"], "Failure": _FAILURE}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Timon Lab", "version": __version__},
        "servers": [{"url": f"{base_url}timon/api"}],
        "security": [{"token": []}],
        "paths": {
            "/" + each.name.replace(".", "/"): _path(
                each, schemas[each.name, "validation"], schemas[each.name, "serialization"], components
            )
            for each in operations
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
