"""The two commands that stream an answer."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from timon_lab.client.transport import Route
from timon_lab.home import Home, typed_path
from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .generated import call_daemon, read_input
from .output import json_option, show

detach_option = click.option("--detach", is_flag=True, help="Print the mission's ID and return at once.")
wait_option = click.option(
    "--wait-for-cards",
    is_flag=True,
    help="Leave cards for any client to answer. Without a terminal they are denied.",
)
OPTIONS = (
    click.option(
        "--data", "files", multiple=True, metavar="FILE", help="Hand over a file. Repeat it for each."
    ),
    click.option(
        "--output-schema", metavar="FILE", help="A JSON Schema. Only the result is printed, as JSON."
    ),
    click.option("--cache", is_flag=True, help="Use a recorded reply if nothing has changed."),
    detach_option,
    wait_option,
    json_option,
)


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("agent")
@click.argument("prompt")
@click.option("--model")
@click.option("--thinking")
@click.option("--skill", "skills", multiple=True, help="Add a skill to this mission's catalogue.")
@click.option("--max-tokens", "tokens", type=click.IntRange(0), help="The mission's budget in tokens.")
@click.option("--max-usd", "usd", type=click.FloatRange(0), help="The mission's budget in money.")
@_shared_options
def spawn(agent: str, prompt: str, tokens: int | None, usd: float | None, **options: Any) -> None:
    """Start a conversation and stream the answer. A PROMPT of - is read from stdin."""
    budget = None if tokens is None and usd is None else {"tokens": tokens, "usd": usd}
    _converse("spawn", agent, prompt, origin="cli", budget=budget, **options)


@click.command()
@click.argument("mission_id", metavar="MISSION")
@click.argument("text")
@click.option("--interrupt", is_flag=True, help="Stop the running turn first.")
@click.option("--renew", is_flag=True, help="Go on in a new mission, with the agent's present prompt.")
@click.option(
    "--after-turn",
    type=click.IntRange(1),
    help="With --cache: the turn that this follows, so that a script that is run again finds its reply.",
)
@_shared_options
def send(mission_id: str, text: str, renew: bool, after_turn: int | None, **options: Any) -> None:
    """Send a follow-up and stream the answer. A TEXT of - is read from stdin."""
    if renew and (options.pop("interrupt") or options["cache"]):
        raise click.UsageError("--renew goes with neither --interrupt nor --cache.")
    if after_turn:
        if not options["cache"]:
            raise click.UsageError("--after-turn goes only with --cache.")
        options["after_turn"] = after_turn
    if not renew and not options["as_json"]:
        # Only a hint, which an agent in its shell may not ask for.
        with suppress(TimonError):
            _say_if_outdated(mission_id)
    _converse("renew" if renew else "send", mission_id, text, **options)


def _say_if_outdated(mission_id: str) -> None:
    if changed := call_daemon("prompt.status", {"mission_id": mission_id})["changed"]:
        names = printable(", ".join(changed[:3]) + (", …" if changed[3:] else ""))
        click.secho(
            f"The agent's prompt has changed ({names}), and this mission keeps the old one. "
            "With --renew, a new mission goes on from it.",
            err=True,
            dim=True,
        )


def _schema(path: str) -> dict[str, Any]:
    try:
        schema = json.loads(read_input(path))
    except ValueError as error:
        raise TimonError("invalid", f"{path} must be JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise TimonError("invalid", f'{path} must hold a JSON Schema, such as {{"type": "integer"}}.')
    return schema


def _named(files: tuple[str, ...]) -> dict[str, Path]:
    named = {re.sub(r"\W", "_", Path(file).stem)[:50]: Path(file) for file in files}
    if folders := [file for file in files if typed_path(file).is_dir()]:
        raise TimonError(
            "invalid", f"--data takes a file, and {folders[0]!r} is a folder. Name each file in it."
        )
    if len(named) < len(files):
        raise TimonError("invalid", "Two --data files have the same name. Rename one.")
    return named


def _without_cache_or_tools(start: Callable[..., Any], cache: str, offer: object = None, **rest: Any) -> Any:
    return start(**rest)


def _converse(
    verb: str,
    target: str,
    text: str,
    *,
    files: tuple[str, ...],
    output_schema: str | None,
    cache: bool,
    detach: bool,
    wait_for_cards: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    from timon_lab.client.errands import Errand
    from timon_lab.client.turns import Turns
    from timon_lab.client.watchers import TextWatcher

    text = read_input(text) if text == "-" else text
    schema = None if output_schema is None else _schema(output_schema)
    errand = Errand(data=_named(files), output=schema, cache=cache)
    attended = sys.stdin.isatty() and not wait_for_cards and not as_json
    watcher = TextWatcher(
        None if as_json else sys.stderr if errand.output else sys.stdout, sys.stderr, attended
    )
    turns = Turns(Route(Home.locate()), errand, "wait" if wait_for_cards else None, watcher)
    start = partial(getattr(turns.api.missions, verb), target, text, **settings)
    if verb == "renew":
        start = partial(_without_cache_or_tools, start)
    if detach:
        mission = errand.post(turns.api, partial(start, cache=errand.cache))
        show(
            mission.model_dump(mode="json") | {"mission_id": mission.id} if as_json else {"text": mission.id},
            as_json,
        )
        return
    reply = turns.foreground.run(partial(turns.only, start))
    if as_json or errand.output:
        show(reply.model_dump(mode="json") if as_json else reply.value, as_json=True)
    if not as_json:
        click.secho(f'Go on with: timon send {reply.mission_id} "..."', err=True, dim=True)
