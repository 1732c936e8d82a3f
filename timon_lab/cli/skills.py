"""The skill commands whose results a table would cut short."""

from itertools import groupby

import click

from timon_lab.text import printable

from .generated import GROUP_HELP, call_daemon
from .output import json_option, show

skill = click.Group("skill", help=GROUP_HELP["skill"])


@skill.command()
@click.argument("id", required=False)
@json_option
def lint(id: str | None, as_json: bool) -> None:
    """Report departures from the Agent Skills standard, and weak or overlapping descriptions."""
    findings = call_daemon("skill.lint", {"id": id})
    if as_json or not findings:
        show(findings, as_json)
        return
    for name, found in groupby(findings, key=lambda finding: finding["skill"]):
        click.secho(printable(name), bold=True)
        for finding in found:
            click.echo(printable(f"  {finding['level']}, {finding['kind']}: {finding['message']}"))
