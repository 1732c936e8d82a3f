"""Reading, comparing and editing a prompt in a terminal."""

import difflib
from typing import Any

import click

from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .generated import GROUP_HELP, call_daemon
from .output import DIFF_COLOURS, json_option, show

Json = dict[str, Any]
SECRET_NOTES = {
    "clear": "*** is a vault value. The agent gets it in clear.",
    "masked": "*** is a vault value. The agent gets it masked too.",
}

prompt = click.Group("prompt", help=GROUP_HELP["prompt"])


def _heading(item: Json) -> str:
    facts = [f"about {item['tokens']:,} tokens", item["mode"], item["scope"] and f"scope {item['scope']}"]
    number = f"{item['number']}. " if item["number"] else ""
    return f"{number}{item['name']} ({', '.join(filter(None, facts))})"


@prompt.command("show")
@click.argument("agent", required=False)
@click.option("--mission", "mission_id", help="What this mission was told, in place of an AGENT.")
@json_option
def show_whole(agent: str | None, mission_id: str | None, as_json: bool) -> None:
    """Print every word that an agent would be told now, or that a mission was told."""
    if (agent is None) == (mission_id is None):
        raise click.UsageError("Give either an AGENT or --mission.")
    if agent is None:
        items = call_daemon("mission.injections", {"mission_id": mission_id})
    else:
        items = call_daemon("agent.injections", {"agent": agent})
    if as_json:
        show(items, as_json)
        return
    for item in items:
        click.secho(printable(_heading(item)), bold=True)
        for remark in filter(None, (item["source"], item["note"], SECRET_NOTES.get(item["secret"]))):
            click.secho(printable(remark), dim=True)
        click.echo(f"\n{printable(item['text'])}\n")
    click.secho(
        f"About {sum(item['tokens'] for item in items if item['number']):,} tokens in all.", bold=True
    )


@prompt.command()
@click.argument("mission_id", metavar="MISSION")
@click.argument("other_id", metavar="[OTHER]", required=False)
@json_option
def compare(mission_id: str, other_id: str | None, as_json: bool) -> None:
    """Compare what a mission was told with what another was, or with what its agent would be told now."""
    changes = call_daemon("prompt.compare", {"mission_id": mission_id, "other_id": other_id})
    differing = [each for each in changes if each["change"] != "same"]
    if as_json or not differing:
        show(changes if as_json else {"text": "They are the same."}, as_json)
        return
    for each in differing:
        click.secho(printable(f"{each['name']}: {each['change']}"), bold=True)
        before, after = ((each[side] or "").splitlines() for side in ("before", "after"))
        for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
            click.secho(printable(line), fg=DIFF_COLOURS.get(line[0]))
        click.echo()


@prompt.command()
@click.argument("agent")
@click.argument("item")
@json_option
def edit(agent: str, item: str, as_json: bool) -> None:
    """Open an item's source in $EDITOR, and save it. ITEM is its number or name in `agent injections`."""
    items = call_daemon("agent.injections", {"agent": agent})
    found = next(
        (each for each in items if item.lower() in (str(each["number"]), each["name"].lower())), None
    )
    if found is None:
        raise TimonError(
            "not_found", f"There is no item {item!r}. `timon agent injections {agent}` lists them."
        )
    if not found["editable"]:
        why = "holds a vault value" if found["secret"] else "is read-only"
        raise TimonError("invalid", f"{found['name']} {why}, so it cannot be edited here.")
    which = {"kind": found["kind"], "key": found["key"], "agent": agent}
    source = call_daemon("prompt.source", which)
    text = _edited(source["text"])
    if text is None or text.strip() == source["text"].strip():
        show({"text": "Nothing was changed."}, as_json)
        return
    try:
        show(call_daemon("prompt.save", which | {"text": text, "revision": source["revision"]}), as_json)
    except TimonError:
        _give_back(text)
        raise


def _edited(text: str) -> str | None:
    try:
        return click.edit(text, extension=".md", require_save=False)
    except click.ClickException as error:
        fix = "Nothing was saved. Set EDITOR, or VISUAL if you have it, to an editor that works."
        raise TimonError("unavailable", f"{error.message}. {fix}") from None
    except UnicodeDecodeError as error:
        _give_back(error.object.decode(errors="replace"))
        raise TimonError(
            "invalid", "The editor did not save UTF-8 text. Set its encoding to UTF-8."
        ) from None


def _give_back(text: str) -> None:
    click.echo(f"Your text, which was not saved:\n\n{text}", err=True)
