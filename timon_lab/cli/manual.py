"""`timon docs search`, whose excerpts a table would cut short."""

import click

from .generated import GROUP_HELP, call_daemon
from .output import json_option, show

docs = click.Group("docs", help=GROUP_HELP["docs"])


@docs.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=int)
@json_option
def search(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Search Timon's manual. `timon docs read PAGE --section HEADING` shows a result whole."""
    hits = call_daemon("docs.search", {"query": " ".join(words), "limit": limit})
    if as_json or not hits:
        show(hits, as_json)
        return
    for hit in hits:
        click.secho(f"{hit['page']}: {hit['section']}", bold=True)
        click.echo(f"  {hit['excerpt']}")
