"""What a public view is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    expression: str
    comment: str


@dataclass(frozen=True)
class View:
    name: str
    comment: str
    source: str
    columns: tuple[Column, ...]


def with_agent(table: str, alias: str) -> str:
    missions = f"JOIN store.missions m ON m.id = {alias}.mission_id"
    return f"{table} {alias} {missions} JOIN store.agents a ON a.id = m.agent_id"


def json_column(row: str, name: str, comment: str, cast: str = "TEXT", *, key: str | None = None) -> Column:
    """A field of a row's `data`, kept there under `key` or else under its name."""
    return Column(name, f"({row}.data->>'{key or name}')::{cast}", comment)


def present_name(agent_id: str, otherwise: str) -> str:
    """SQL for an agent's name as it is now."""
    return f"coalesce((SELECT a.name FROM store.agents a WHERE a.id = ({agent_id})), {otherwise})"
