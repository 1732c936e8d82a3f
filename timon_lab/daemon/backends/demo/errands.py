"""What the demo does with a cell's data, tools and output type. With no model, it makes its result up."""

import json
import re
import zlib
from typing import Any

from .tools import call_tool, list_tools
from .wire import Json, Stage

ADDED = re.compile(
    r"\n\n(?:Attached(?: file:|,)|A program waits for your result|This goes on from an earlier)"
)
TABLE = re.compile(r'as the table "([^"]+)"')
SCHEMA = re.compile(r"must fit this JSON Schema:\n(.+)")
FORMATS = {"date": "2000-01-01", "date-time": "2000-01-01T00:00:00Z", "time": "00:00:00"}
MOST_DEPTH = 8


def typed_text(message: str) -> str:
    """Without what Timon added to it."""
    return ADDED.split(message, maxsplit=1)[0]


def made_up(schema: Json, root: Json, text: str, depth: int = 0) -> Any:
    """A value of the right shape, the same for the same text."""
    if depth > MOST_DEPTH:
        return None
    schema = schema if isinstance(schema, dict) else {}
    seed = zlib.crc32(text.encode(errors="replace"))
    if "$ref" in schema:
        return made_up(
            root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}), root, text, depth + 1
        )
    if "const" in schema or "enum" in schema:
        choices = schema.get("enum") or [schema["const"]]
        return choices[seed % len(choices)]
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return made_up(members[0], root, text, depth + 1)
    match schema.get("type"):
        case "object":
            fields = schema.get("properties", {"made_up": schema.get("additionalProperties")})
            wanted = schema.get("required", []) if depth > 2 else list(fields)
            return {name: made_up(fields.get(name) or {}, root, text + name, depth + 1) for name in wanted}
        case "array":
            count = min(schema.get("maxItems", 100), max(schema.get("minItems", 0), 2 if depth < 3 else 0))
            items = schema.get("prefixItems") or [schema.get("items", {})] * count
            return [made_up(each, root, f"{text}{number}", depth + 1) for number, each in enumerate(items)]
        case "integer" | "number":
            low = schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
            return min(low + seed % 5, schema.get("maximum", low + 5))
        case "boolean":
            return seed % 2 == 0
        case "null":
            return None
    return FORMATS.get(schema.get("format", ""), "made up by the demo"[: schema.get("maxLength")])


def _call_named_functions(stage: Stage, text: str) -> bool:
    """Only those that the message names, with the words that it quotes: a function may have effects."""
    functions = [each for each in list_tools(stage) if re.search(rf"\b{each['name']}\b", text)]
    for function in functions:
        schema, quoted = function["parameters"], iter(re.findall(r"[\"`](.+?)[\"`]", text))
        arguments = {
            name: next(quoted, "")
            if field.get("type", "string") == "string"
            else made_up(field, schema, text)
            for name, field in schema.get("properties", {}).items()
            if name in schema.get("required", ()) or function["name"] == "kernel_inspect"
        }
        said = call_tool(stage, "timon", function["name"], arguments)
        stage.say(f"I called `{function['name']}`, and it said:\n\n```\n{said[:1000]}\n```\n\n")
    return bool(functions)


def run_errand(stage: Stage, message: str) -> bool:
    """False if the message came with nothing of the kind."""
    text, tables, schemas = typed_text(message), TABLE.findall(message), SCHEMA.findall(message)
    for table in tables:
        said = call_tool(stage, "timon", "data_query", {"sql": f'SELECT count(*) AS n FROM "{table}"'})
        if said.startswith("{"):
            stage.say(f"I read `{table}` with SQL: it has {json.loads(said)['rows'][0][0]:,} rows.\n\n")
    called = _call_named_functions(stage, text)
    if schemas:
        schema = json.loads(schemas[-1])
        call_tool(stage, "timon", "result_submit", {"value": made_up(schema, schema, text)})
        stage.say("I have no model, so I made up a result of the right type.")
    return bool(tables or called or schemas)
