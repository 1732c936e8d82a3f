"""Decides from a query's syntax tree whether it only reads the public views."""

from typing import Any

from timon_lab.model.errors import TimonError

from .views import QUERYABLE

PUBLIC_VIEWS = tuple(view.name for view in QUERYABLE)
TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree")
QUERY_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_VIEWS_ARE = f"The views are {', '.join(PUBLIC_VIEWS)}; the last explains the columns of each."
_ONLY_READS = "History is read-only: send one SELECT, DESCRIBE or SUMMARIZE statement."


def require_public_read(parsed: dict[str, Any]) -> None:
    """`parsed` is the result of DuckDB's `json_serialize_sql`."""
    if parsed.get("error_type") == "parser":
        raise TimonError("invalid", f"The query has a mistake: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise TimonError("invalid", _ONLY_READS)
    _check(parsed["statements"], frozenset(PUBLIC_VIEWS))


def _check(node: object, visible: frozenset[str]) -> None:
    if isinstance(node, list):
        for child in node:
            _check(child, visible)
    elif isinstance(node, dict):
        for definition in node.get("cte_map", {}).get("map", []):
            _check(definition["value"], visible)
            visible |= {definition["key"].lower()}
        _check_one(node, visible)
        for key, child in node.items():
            # A recursive query knows its own name only after the UNION.
            recursing = node.get("type") == "RECURSIVE_CTE_NODE" and key == "right"
            if key != "cte_map":
                _check(child, visible | {node["cte_name"].lower()} if recursing else visible)


def _check_one(node: dict[str, Any], visible: frozenset[str]) -> None:
    match node.get("type"):
        case "BASE_TABLE":
            *schema, name = [part.lower() for part in node["qualified_name"]["path"]]
            if not (schema == ["main"] and name in PUBLIC_VIEWS if schema else name in visible):
                raise TimonError("invalid", f"{'.'.join([*schema, name])} is not a public view. {_VIEWS_ARE}")
        case "TABLE_FUNCTION":
            name = ".".join(node["function"].get("qualified_name", {}).get("path", []))
            if name.lower() not in TABLE_FUNCTIONS:
                raise TimonError("invalid", f"A query cannot use {name}(), or reach any file. {_VIEWS_ARE}")
        case "SHOW_REF" if not node.get("query"):
            raise TimonError("invalid", _VIEWS_ARE)
        case str(kind) if kind.endswith("_NODE") and kind not in QUERY_NODES:
            raise TimonError("invalid", _ONLY_READS)
