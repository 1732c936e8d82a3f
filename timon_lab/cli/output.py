"""Results as people read them, or as JSON."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

from timon_lab.text import printable

CELL_WIDTH = 60
COLOURS = {"ok": "green", "failed": "red", "absent": "yellow"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def local_time(time: str | None) -> str | None:
    return time and f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"


def _cell(value: Any, width: int | None = None) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    line = printable(text).replace("\n", "\\n").replace("\t", " ")
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def show_table(columns: Sequence[str], rows: Sequence[Sequence[Any]], width: int | None = CELL_WIDTH) -> None:
    lines = [[_cell(value, width) for value in row] for row in (columns, *rows)]
    widths = [min(CELL_WIDTH, max(map(len, column))) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(cell.ljust(size) for cell, size in zip(line, widths, strict=True)).rstrip()
        click.secho(text, bold=number == 0 or None)


def show_filled_columns(rows: Sequence[dict[str, Any]], width: int | None = CELL_WIDTH) -> None:
    if columns := [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]:
        show_table(columns, [[row[name] for name in columns] for row in rows], width)
    else:
        click.echo("None.")


def show_fields(record: dict[str, Any]) -> None:
    shown = {name: value for name, value in record.items() if value not in (None, "", [])}
    for name, value in shown.items():
        click.echo(f"{name:{max(map(len, shown))}}  {_cell(value)}")


def show(result: Any, as_json: bool, columns: Sequence[str] = ()) -> None:
    if as_json:
        click.echo(json.dumps(result, indent=2))
    elif result is None:
        click.echo("Done.")
    elif result == []:
        click.echo("None.")
    elif isinstance(result, list):
        names = columns or list(result[0])
        show_table(names, [[record[name] for name in names] for record in result])
    elif result.keys() == {"columns", "rows"}:
        show_table(result["columns"], result["rows"], width=None)
    elif "parts" in result:
        _show_transcript(result)
    elif "transport" in result:
        show_fields(result | {"tools": ", ".join(tool["name"] for tool in result["tools"] or ())})
    elif "cells" in result:
        _show_notebook(result)
    elif "output" in result and "cell" in result:
        click.echo(printable(result["output"]))
        show_fields({"status": result["status"], "note": result["note"]})
    elif "text" in result:
        click.echo(printable(result["text"]), nl=not result["text"].endswith("\n"))
    else:
        show_fields(result)


def show_turn(turn: dict[str, Any]) -> None:
    """Its text alone would pass for a whole answer."""
    show(turn, as_json=False)
    if turn["state"] == "interrupted":
        said = f"The turn was interrupted ({turn['reason']}). {turn['detail'] or ''}"
        click.echo(printable(said.strip()), err=True)
    elif turn["state"] != "done":
        click.echo("The turn has not ended. Wait again, or look for a card: `timon request list`.", err=True)


def show_checks(checks: list[dict[str, Any]], as_json: bool) -> None:
    """Each with its fix. The command fails if one did."""
    if as_json:
        show(checks, as_json)
    for check in [] if as_json else checks:
        click.secho(f"{check['status']:7}", fg=COLOURS[check["status"]], nl=False)
        click.echo(printable(f"{check['name']}: {check['detail']}"))
        if check["fix"]:
            click.echo(printable(f"       {check['fix']}"))
    if failed := [check["name"] for check in checks if check["status"] == "failed"]:
        raise click.ClickException(f"Needs attention: {', '.join(failed)}.")


def _show_transcript(transcript: dict[str, Any]) -> None:
    from timon_lab.client.summaries import part_line
    from timon_lab.model.transcript import Transcript, UserPart

    for part in Transcript.model_validate(transcript).parts:
        if line := f"> {part.text}" if isinstance(part, UserPart) else part_line(part):
            click.echo(printable(line) + "\n")


def _show_notebook(contents: dict[str, Any]) -> None:
    for cell in contents["cells"]:
        click.secho(printable(f"Cell {cell['number']}, {cell['type']}, ID {cell['id']}"), bold=True)
        click.echo(printable(cell["source"] + (cell["output"] and f"\nOutput:\n{cell['output']}")) + "\n")
    if contents["next"]:
        click.echo(printable(f"Read on with --start {contents['next']}"))
