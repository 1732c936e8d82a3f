"""Columns and an agent's stages, as a person reads them in a terminal."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from .output import show_filled_columns

Json = dict[str, Any]


_show_rows = partial(show_filled_columns, width=None)


def show_columns(columns: list[Json]) -> None:
    _show_rows(
        [
            {
                "name": each["name"],
                "stage": each["stage"],
                "place": f"{each['place']} the work",
                "runs": (each["agent"] or "the task's own choice") if each["runs_agent"] else None,
                "entered": "by every reviewed task" if each["automatic"] else "by a move",
            }
            for each in columns
        ]
    )


def show_known(stages: list[Json]) -> None:
    _show_rows([{**each, "projects": ", ".join(each["projects"])} for each in stages])


def show_stages(stages: list[Json]) -> None:
    _show_rows(
        [
            {
                "stage": each["stage"],
                "model turns": each["turn_limit"] or "no limit",
                "prompt": each["prompt"] or ("default" if each["kind"] == "auditor" else "general"),
                "its own": each["summary"],
                "orphaned": each["orphaned"],
            }
            for each in stages
            if each["valid"] or each["orphaned"]
        ]
    )


def show_cleaned(stages: list[Json]) -> None:
    names = ", ".join(each["stage"] for each in stages)
    click.echo(f"Removed what it had on: {names}." if stages else "There was nothing to remove.")


STAGE_PRINTERS: dict[str, Callable[[Any], None]] = {
    "column.list": show_columns,
    **dict.fromkeys(("column.add", "column.update"), lambda column: show_columns([column])),
    "stage.list": show_known,
    **dict.fromkeys(("agent.stage.list", "agent.stage.copy"), show_stages),
    **dict.fromkeys(("agent.stage.set", "agent.auditor.set"), lambda stage: show_stages([stage])),
    "agent.stage.clean": show_cleaned,
}
