"""The organisation, drawn as a tree."""

from typing import Any

import click

from timon_lab.text import printable

Json = dict[str, Any]


def _notes(node: Json, above: Json | None) -> list[str]:
    if node["kind"] != "agent":
        return [
            node["kind"],
            *([f"led by {node['lead']}"] if node["lead"] and node["kind"] == "pole" else []),
        ]
    drawn_lead = above["name"] if above and above["kind"] == "agent" else None
    line = [] if node["reports_to"] == drawn_lead else [f"reports to {node['reports_to'] or 'nobody'}"]
    roles = ["main" if node["main"] else node["role"]]
    return [*filter(None, roles), *line, *(f"team {name}" for name in node["teams"])]


def show_tree(nodes: list[Json]) -> None:
    by_id = {node["id"]: node for node in nodes}
    last_child = {node["parent_id"]: node["id"] for node in nodes}
    rails: dict[str, str] = {}
    for node in nodes:
        above, is_last = by_id.get(node["parent_id"]), last_child[node["parent_id"]] == node["id"]
        branch = rails[above["id"]] + ("└─ " if is_last else "├─ ") if above else ""
        rails[node["id"]] = rails[above["id"]] + ("   " if is_last else "│  ") if above else ""
        name = click.style(printable(node["name"]), bold=node["kind"] != "agent")
        notes = printable(", ".join(_notes(node, above)))
        click.echo(branch + name + (notes and click.style(f"  ({notes})", dim=True)))
