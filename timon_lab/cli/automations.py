"""Routines, triggers and their runs, as a person reads them in a terminal."""

import json
from collections.abc import Callable
from datetime import datetime
from textwrap import indent
from typing import Any

import click

from timon_lab.text import printable

from .output import local_time, show_fields, show_table

Json = dict[str, Any]
SECRETS = {"secret": "The sender's secret", "signing_secret": "The secret that signs its calls"}


def _state(record: Json) -> Json:
    last = record["last_status"] and f"{local_time(record['last_run_at'])}, {record['last_status']}"
    return {
        "name": record["name"],
        "state": "on" if record["enabled"] else "off",
        "when": record["when"],
        "next run": local_time(record["next_run"]),
        "last run": last,
    }


def _creator(record: Json) -> Json:
    return {"set up by": record["highest_mode"] and f"{record['creator']}, in {record['highest_mode']} mode"}


def _table(rows: list[Json], empty: str) -> None:
    if rows:
        show_table(list(rows[0]), [list(row.values()) for row in rows], width=100)
    else:
        click.echo(empty)


def _filter(each: Json) -> str:
    return f"{each['field']} {each['op']} {json.dumps(each['value'], ensure_ascii=False)}"


def _show_actions(actions: list[Json]) -> None:
    for number, action in enumerate(actions, 1):
        click.secho(f"\n{number}. {action['type']}", bold=True)
        for name, value in action.items():
            if value and name != "type":
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                click.echo(f"   {name:10}" + indent(printable(text), " " * 13)[13:])


def show_routine(routine: Json) -> None:
    about = {"agent": routine["agent"], "project": routine["project"], "task type": routine["task_type"]}
    show_fields(_state(routine) | {"cron": routine["cron"]} | about | _creator(routine))
    click.echo("\n" + printable(routine["prompt"]))


def show_trigger(trigger: Json) -> None:
    source = {name: trigger[name] for name in ("cron", "event", "url", "auth")}
    rest = {"only if": " and ".join(map(_filter, trigger["filters"])), "refused": trigger["last_refusal"]}
    show_fields(_state(trigger) | source | rest | _creator(trigger))
    _show_actions(trigger["actions"])
    for name, label in SECRETS.items():
        if trigger.get(name):
            click.echo(f"\n{label}, which is never shown again:\n{trigger[name]}")


def show_rehearsal(rehearsal: Json) -> None:
    click.secho("It would run." if rehearsal["matched"] else "Its filters would stop it.", bold=True)
    for each in rehearsal["filters"]:
        found = "It is missing." if each["found"] is None else f"It is “{each['found']}”."
        verdict = (
            f"passed  {_filter(each['filter'])}"
            if each["passed"]
            else f"failed  {_filter(each['filter'])}. {found}"
        )
        click.echo(printable(verdict))
    if rehearsal["missing"]:
        click.echo(printable(f"The payload has nothing for {', '.join(rehearsal['missing'])}."))
    for problem in rehearsal["problems"]:
        click.secho(printable(problem), fg="red")
    _show_actions(rehearsal["actions"])


def show_run(run: Json) -> None:
    click.secho(printable(f"{run['name']}: {run['status']}"), bold=True)
    for each in run["actions"]:
        task = f" (task {each['task_id']})" if each["task_id"] else ""
        click.echo(printable(f"{each['status']:8}{each['type']:9}{each['detail']}{task}"))
        if each["output"]:
            click.echo(indent(printable(each["output"]), "    "))
    if not run["actions"]:
        click.echo(printable(run["detail"]))


def show_runs(runs: list[Json]) -> None:
    def row(run: Json) -> Json:
        task = next(
            (f"{it['task_id']} {it['task_status'] or 'deleted'}" for it in run["actions"] if it["task_id"]),
            "",
        )
        return {
            "started": local_time(run["started_at"]),
            "cause": run["cause"],
            "status": run["status"],
            "task": task,
            "detail": run["detail"],
        }

    _table(list(map(row, runs)), "It has not run yet.")


def show_times(times: list[str]) -> None:
    for time in times:
        click.echo(f"{datetime.fromisoformat(time):%a %Y-%m-%d %H:%M %z}")


def show_schedule(schedule: Json) -> None:
    click.echo(schedule["words"])
    show_times(schedule["next_runs"])


def show_events(events: list[Json]) -> None:
    def fields(event: Json) -> str:
        noun = event["name"].partition(".")[0]
        return f"{noun}.{{{', '.join(event['example'][noun])}}}"

    show_table(
        ["name", "when", "fields"], [[it["name"], it["when"], fields(it)] for it in events], width=None
    )


_SHOWING = ("create", "update", "get", "enable", "disable")
AUTOMATION_PRINTERS: dict[str, Callable[[Any], None]] = {
    **{f"routine.{verb}": show_routine for verb in _SHOWING},
    **{f"trigger.{verb}": show_trigger for verb in (*_SHOWING, "rotate")},
    "routine.list": lambda found: _table(
        [_state(it) | {"agent": it["agent"]} for it in found], "No routines."
    ),
    "trigger.list": lambda found: _table(list(map(_state, found)), "No triggers."),
    "routine.run": show_run,
    "trigger.execute": show_run,
    "routine.runs": show_runs,
    "trigger.runs": show_runs,
    "routine.preview": show_times,
    "routine.explain": show_schedule,
    "trigger.test": show_rehearsal,
    "trigger.events": show_events,
}
