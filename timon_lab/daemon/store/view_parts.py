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
