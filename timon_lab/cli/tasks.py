"""Tasks, their threads and their diffs, as a person reads them in a terminal."""

from collections.abc import Callable
from textwrap import indent
from typing import Any

import click

from timon_lab.text import printable

from .output import DIFF_COLOURS, local_time, show_fields, show_filled_columns, show_table

Json = dict[str, Any]
COMMANDS = {
    "retry": "retry {id} [--note TEXT]",
    "approve": "approve {id}",
    "pick": "choose {id} ATTEMPT_ID",
    "request_changes": "request-changes {id} NOTE",
    "assign": "assign {id} AGENT",
    "cancel": "cancel {id}",
}


def _cost(record: Json) -> str | None:
    return None if record["cost_usd"] is None else f"${record['cost_usd']:.3f}"


def _status(task: Json) -> str:
    return "waiting" if task["hold"] or task["open_requests"] else str(task["status"])


def _section(heading: str, text: str | None = None, colour: str | None = None) -> None:
    click.secho("\n" + printable(heading), bold=True, fg=colour)
    # Indented, so that no line of an agent's can pass for a heading.
    if text:
        click.echo(indent(printable(text.rstrip()), "  "))


def _show_facts(task: Json) -> None:
    click.secho(printable(task["title"]), bold=True)
    at = f" at its {task['step']} step, round {task['round']}" if task["step"] else ""
    show_fields(
        {
            "id": task["id"],
            "status": _status(task) + at,
            "type": task["type"] + (f", {task['flow']}" if task["type"] == "code" else ""),
            **{name: task[name] for name in ("project", "column", "group", "agent", "model")},
            "column agents": ", ".join(f"{stage}: {name}" for stage, name in task["column_agents"].items()),
            "part of": task["parent_id"],
            "priority": task["priority"] or None,
            "after": ", ".join(task["after"]),
            "starts": local_time(task["start_at"]),
            "ended": local_time(task["ended_at"]),
            "cost": _cost(task),
            "check": {True: "passed", False: "failed"}.get(task["check_passed"]),
            "branch": task["worktree"] and task["branch"],
            "worktree": task["worktree"],
            "merged as": task["merge_sha"],
            "pull request": task["pull_request"],
            "attachments": ", ".join(task["attachments"]),
        }
    )
    if task["body"]:
        _section("Description", task["body"])


def _show_standing(task: Json) -> None:
    """Last, where it is still on the screen."""
    blocked = task["status"] == "blocked"
    if blocked and not task["hold"]:
        _section("Blocked", task["blocked_reason"], "red")
    elif reason := task["blocked_reason"] or task["waiting_for"]:
        _section("Waiting", reason, "yellow")
    commands = [f"task {it}" for action, it in COMMANDS.items() if blocked and action in task["actions"]]
    if commands := ["request list"] if task["open_requests"] else commands:
        _section("What you can do", "\n".join(f"timon {each.format(id=task['id'])}" for each in commands))


def show_task(task: Json) -> None:
    _show_facts(task)
    if task["result"]:
        _section("Result", task["result"])
    _show_standing(task)


def show_list(tasks: list[Json]) -> None:
    rows = [
        {
            "id": task["id"],
            "status": _status(task),
            "column": task["column"],
            "step": task["step"] and task["step"] + (f", round {task['round']}" if task["round"] > 1 else ""),
            **{name: task[name] for name in ("title", "project", "agent")},
            "cost": _cost(task),
            "waits for": task["waiting_for"],
        }
        for task in tasks
    ]
    show_filled_columns(rows)


def show_thread(answer: Json) -> None:
    from timon_lab.model.tasks import Thread

    _show_facts(answer["task"])
    for at, heading, text in Thread.model_validate(answer).entries():
        _section(f"{local_time(at.isoformat())}  {heading}", text)
    if attempts := [step for step in answer["steps"] if step["type"] == "code"]:
        _section("Attempts")
        rows = [
            [
                it["id"],
                it["title"],
                "picked" if it["picked"] else it["status"],
                it["agent"],
                it["model"],
                _cost(it),
            ]
            for it in attempts
        ]
        show_table(["id", "title", "status", "agent", "model", "cost"], rows)
    if answer["missions"]:
        _section("Missions")
        columns = ["id", "stage", "agent", "state"]
        show_table([*columns, "cost"], [[*map(it.get, columns), _cost(it)] for it in answer["missions"]])
    _show_standing(answer["task"])


def show_diff(answer: Json) -> None:
    from timon_lab.model.diffs import Diff

    diff = Diff.model_validate(answer)
    for line in printable(diff.as_text()).split("\n"):
        heading = line.startswith(("=== ", "--- cell "))
        click.secho(line, bold=heading or None, fg=None if heading else DIFF_COLOURS.get(line[:1]))
    if diff.files:
        click.echo(f"\n{diff.totals()}")


_GIVING_A_TASK = "add update get move retry assign cancel approve request_changes choose discard"
PRINTERS: dict[str, Callable[[Any], None]] = {
    **{f"task.{verb}": show_task for verb in (*_GIVING_A_TASK.split(), "file.put", "file.rm")},
    "task.list": show_list,
    "task.thread": show_thread,
    "task.diff": show_diff,
}
