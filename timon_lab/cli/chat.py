"""The two commands that stream an answer."""

import sys
from typing import Any

import click

from .generated import call_daemon, read_input
from .output import json_option, show

detach_option = click.option("--detach", is_flag=True, help="Print the mission's ID and return at once.")
wait_option = click.option(
    "--wait-for-cards",
    is_flag=True,
    help="Leave cards for any client to answer. Without a terminal they are denied.",
)


@click.command()
@click.argument("agent")
@click.argument("prompt")
@click.option("--model")
@click.option("--thinking")
@detach_option
@wait_option
@json_option
def spawn(prompt: str, detach: bool, wait_for_cards: bool, as_json: bool, **arguments: Any) -> None:
    """Start a conversation and stream the answer. A PROMPT of - is read from stdin."""
    arguments |= {"prompt": _text(prompt), "origin": "cli"}
    _converse("spawn", arguments, detach, wait_for_cards, as_json)


@click.command()
@click.argument("mission_id", metavar="MISSION")
@click.argument("text")
@click.option("--interrupt", is_flag=True, help="Stop the running turn first.")
@detach_option
@wait_option
@json_option
def send(text: str, detach: bool, wait_for_cards: bool, as_json: bool, **arguments: Any) -> None:
    """Send a follow-up and stream the answer. A TEXT of - is read from stdin."""
    _converse("send", arguments | {"text": _text(text)}, detach, wait_for_cards, as_json)


def _text(typed: str) -> str:
    return read_input(typed) if typed == "-" else typed


def _converse(
    verb: str, arguments: dict[str, Any], detach: bool, wait_for_cards: bool, as_json: bool
) -> None:
    if detach:
        mission = call_daemon(f"mission.{verb}", arguments)
        show(mission | {"mission_id": mission["id"]} if as_json else {"text": mission["id"]}, as_json)
        return

    from functools import partial

    from timon_lab.client.blocking import connect, run_turn
    from timon_lab.client.watchers import TextWatcher

    lab = connect()
    attended = sys.stdin.isatty() and not wait_for_cards and not as_json
    watcher = TextWatcher(None if as_json else sys.stdout, sys.stderr, attended)
    start = partial(getattr(lab.missions, verb), **arguments)
    reply = run_turn(lab, start, "wait" if wait_for_cards else None, watcher)
    if as_json:
        show(reply.model_dump(mode="json"), as_json)
    else:
        click.secho(f'Go on with: timon send {reply.mission_id} "..."', err=True, dim=True)
