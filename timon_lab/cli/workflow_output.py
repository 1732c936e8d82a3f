"""Pipelines, workflows and their runs, as people read them."""

import json
from collections.abc import Callable
from typing import Any

import click

from timon_lab.text import printable

from .output import show_fields, show_table

Json = dict[str, Any]


def _fields(record: Json, names: str) -> None:
    show_fields({name: record.get(name) or None for name in names.split()})


def _table(records: list[Json], names: str) -> None:
    click.echo()
    used = [name for name in names.split() if any(each[name] for each in records)]
    show_table(used, [[each[name] or None for name in used] for each in records])


def _problems(problems: list[Json]) -> None:
    for each in problems:
        click.secho(printable(f"Line {each['line']}: {each['message']}"), fg="red")


def show_pipeline(pipeline: Json) -> None:
    shown = pipeline | {
        "input": ", ".join(pipeline["input_keys"]),
        "state": not pipeline["enabled"] and "off",
    }
    _fields(shown, "name state description project input last_status")
    steps = [each | {"deps_on": ", ".join(each["deps_on"])} for each in pipeline["steps"]]
    _table(steps, "id agent type deps_on prompt")


def show_pipeline_run(run: Json) -> None:
    _fields(run, "id pipeline status started_by started_at ended_at input")
    _table(run["steps"], "id agent status task_id detail result")


def show_workflow(workflow: Json) -> None:
    number = workflow["version"]
    changed = ", and the draft has changed since" if workflow["unpublished"] else ""
    shown = workflow | {
        "state": not workflow["enabled"] and "off",
        "published": f"version {number}{changed}" if number else "not yet",
        "input": ", ".join(f"{each['name']} ({each['type']})" for each in workflow["input"]),
    }
    _fields(shown, "name state description published input folder revision last_status")
    _problems(workflow["problems"])


def show_draft(workflow: Json) -> None:
    show_workflow(workflow)
    click.echo("\n" + printable(workflow["draft"]).rstrip("\n"))


def show_graph(graph: Json) -> None:
    _problems(graph["problems"])
    if graph["problems"]:
        return
    click.echo("No problems.")
    after: dict[str, list[str]] = {each["id"]: [] for each in graph["nodes"]}
    for edge in graph["edges"]:
        after[edge["target"]].append(edge["source"] + (f" ({edge['label']})" if edge["label"] else ""))
    _table(
        [each | {"after": ", ".join(after[each["id"]])} for each in graph["nodes"]], "id kind after summary"
    )


def show_publication(publication: Json) -> None:
    click.echo(printable(f"New runs of {publication['workflow']} use version {publication['version']}."))
    if publication["secret"]:
        click.echo("Its webhook calls are signed with this secret, which is not shown again:")
        click.echo(publication["secret"])


def show_workflow_run(run: Json) -> None:
    _fields(run, "id workflow version status detail started_by started_at ended_at input")
    _table(run["nodes"], "id kind state detail output")
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in run["outputs"].items()]
    if any(each["kind"] == "approval" and each["state"] == "waiting" for each in run["nodes"]):
        lines.append(f"Answer with `timon workflow approve {run['id']}`, or `reject`.")
    if lines:
        click.echo(printable("\n".join(["", *lines])))


_VERBS: dict[Callable[[Any], None], tuple[str, str]] = {
    show_pipeline: ("pipeline", "get create update enable disable"),
    show_pipeline_run: ("pipeline", "run run_status wait cancel"),
    show_workflow: ("workflow", "create update enable disable"),
    show_draft: ("workflow", "get"),
    show_graph: ("workflow", "check"),
    show_publication: ("workflow", "publish rotate"),
    show_workflow_run: ("workflow", "run status wait cancel retry approve reject"),
}
FLOW_PRINTERS = {f"{noun}.{verb}": show for show, (noun, verbs) in _VERBS.items() for verb in verbs.split()}
