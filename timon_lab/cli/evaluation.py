"""`timon skill evaluate`."""

import csv
import io
import json
import sys
from pathlib import Path
from typing import Any

import click

from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .generated import read_input
from .output import json_option, show


def _cases_in(path: str) -> Any:
    text = read_input(path)
    try:
        if text.lstrip().startswith(("[", "{")):
            return json.loads(text)
        rows = csv.DictReader(io.StringIO(text.lstrip(), newline=""), skipinitialspace=True, strict=True)
        return [{str(name).strip().lower(): value for name, value in row.items()} for row in rows]
    except (ValueError, csv.Error) as error:
        raise TimonError("invalid", f"{path} is neither JSON nor CSV: {error}.") from None


@click.command()
@click.argument("id")
@click.option("--agent", required=True)
@click.option("--should", multiple=True, metavar="PROMPT", help="A prompt that should read it. Repeat it.")
@click.option("--should-not", multiple=True, metavar="PROMPT", help="One that should not. Repeat it.")
@click.option("--cases", metavar="FILE", help="CSV with the columns prompt and should_read, or JSON.")
@click.option("--description", multiple=True, help="One to try beside the skill's own. Repeat it.")
@click.option("--runs", default=3, show_default=True, help="For each case and description.")
@click.option("--concurrency", default=4, show_default=True)
@click.option("--model")
@click.option("--thinking")
@click.option("--tokens", type=int, help="A budget for all runs together.")
@click.option("--usd", type=float, help="A budget for all runs together.")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Write the plot, as SVG.")
@click.option("--dry-run", is_flag=True, help="Only say what it would spend.")
@click.option("--yes", "-y", is_flag=True, help="In a terminal, do not ask before spending.")
@json_option
def evaluate(id: str, agent: str, as_json: bool, **given: Any) -> None:
    """Measure how often an agent reads a skill when it should, and when it should not.

    Each case runs in read-only missions, which stay out of the ordinary counts.
    """
    from timon_lab.client.blocking import connect
    from timon_lab.client.evaluation.cases import cases_of
    from timon_lab.client.evaluation.result import announcement

    cases = [(prompt, name == "should") for name in ("should", "should_not") for prompt in given[name]]
    cases += cases_of(_cases_in(given["cases"])) if given["cases"] else []
    if not cases:
        raise TimonError("invalid", "Give prompts with --should and --should-not, or a file with --cases.")
    if (plot := given["plot"]) and (plot.suffix.lower() != ".svg" or not plot.parent.is_dir()):
        raise TimonError("invalid", f"Name an .svg file in a folder that exists, not {plot}.")
    trial = {"cases": cases, "descriptions": [None, *given["description"]]}
    settings = {"agent": agent, **trial, **{name: given[name] for name in ("runs", "model")}}
    skills = connect().skills
    if given["dry_run"] or (sys.stdin.isatty() and not given["yes"]):
        plan = skills.estimate(id, **settings)
        if given["dry_run"]:
            click.echo(plan.model_dump_json(indent=2) if as_json else printable(announcement(plan)))
            return
        if plan.has_model:
            click.confirm(printable(f"{announcement(plan)}\nGo ahead?"), abort=True, err=True)
    result = skills.evaluate(
        id,
        **settings,
        concurrency=given["concurrency"],
        thinking=given["thinking"],
        budget={name: given[name] for name in ("tokens", "usd")},
    )
    records = result.records()
    if as_json:
        show(records, as_json)
    else:
        click.echo(repr(result))
    try:
        if plot:
            result.plot().save(plot)
    except OSError as error:
        raise click.ClickException(f"Cannot write {plot}: {error.strerror}.") from None
    if all(run["read"] is None for run in records["runs"]):
        raise click.ClickException("No run finished.")
