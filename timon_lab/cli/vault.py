"""Storing a secret without putting it in the shell's history or the process list."""

import sys

import click

from .generated import GROUP_HELP, call_daemon, read_input
from .output import json_option, show

vault = click.Group("vault", help=GROUP_HELP["vault"])


@vault.command(context_settings={"allow_extra_args": True})
@click.argument("name")
@click.option("--project", help="Only for this project's agents.")
@click.option("--agent", help="Only for this agent.")
@click.option("--variable/--no-variable", default=None, help="Whether missions get it as a variable.")
@click.option("--file", metavar="PATH", help="Read the value from this file.")
@json_option
def put(name: str, file: str | None, as_json: bool, **options: str | bool | None) -> None:
    """Store a secret, or replace its value. It is asked for without echo, or read from stdin.

    Missions in its scope get it as the environment variable NAME, from their next turn. Use --no-variable
    for a key that only a profile, a gateway or an MCP server should use.
    """
    if click.get_current_context().args or "=" in name:
        # Click's own message would print the value.
        raise click.UsageError("A value in arguments is seen by other programs. Give only the name.")
    typed = file is None and sys.stdin.isatty()
    value = click.prompt("Value", hide_input=True, err=True) if typed else read_input(file or "-")
    show(call_daemon("vault.put", {"name": name, "value": value, **options}), as_json)
