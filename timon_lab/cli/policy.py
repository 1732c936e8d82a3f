import json

import click

from timon_lab.text import printable

from .generated import call_daemon
from .output import json_option, show


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def policy(context: click.Context, as_json: bool) -> None:
    """Show the limits that the operator has set for everyone."""
    context.default_map = {"get": {"as_json": as_json}}
    if context.invoked_subcommand is None:
        context.invoke(get, as_json=as_json)


@policy.command()
@json_option
def get(as_json: bool) -> None:
    """Show the limits that the operator has set for everyone."""
    found = call_daemon("policy.get", {})
    if as_json:
        show(found, as_json)
        return
    for each in found["settings"]:
        click.secho(printable(f"{each['name']} = {json.dumps(each['value'], ensure_ascii=False)}"), bold=True)
        click.echo(f"    {each['meaning']}")
    if found["files"]:
        click.echo(printable(f"\nFrom {', '.join(found['files'])}"))
    for problem in found["library_problems"]:
        click.secho(printable(f"Left out of the library: {problem}"), fg="red")
    if not found["settings"]:
        click.echo("The operator has set no limits.")
