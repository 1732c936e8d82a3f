"""A command for every operation in the catalogue."""

import base64
import json
import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from timon_lab.client.transport import Route, call
from timon_lab.home import Home, typed_path
from timon_lab.model.errors import TimonError
from timon_lab.text import decode

from .automations import AUTOMATION_PRINTERS
from .backup_output import BACKUP_PRINTERS
from .files import FILE_PRINTERS
from .organisation import show_tree
from .output import json_option, show, show_turn
from .stages import STAGE_PRINTERS
from .tasks import PRINTERS
from .workflow_output import FLOW_PRINTERS

Json = dict[str, Any]
TYPES = {"integer": int, "number": float}
OWN_PRINTERS = AUTOMATION_PRINTERS | FLOW_PRINTERS | STAGE_PRINTERS | PRINTERS | {"agent.tree": show_tree}
OWN_PRINTERS |= BACKUP_PRINTERS | FILE_PRINTERS | {"mission.wait": show_turn}
GROUP_HELP = {
    "account": "Who uses this server, and what each may do.",
    "account token": "Tokens that act as an account.",
    "audit": "Who changed what, and from where.",
    "agent": "Create and change agents.",
    "doc": "The Markdown docs that make up an agent's prompt.",
    "ask": "For agents: ask the user.",
    "backend": "The programs that agents run on.",
    "backup": "Copies of the home, to go back to.",
    "budget": "What agents may spend.",
    "cache": "Recorded replies.",
    "client": "For clients: uploads, calls and maps.",
    "data": "For agents: attached tables.",
    "function": "For agents: a waiting notebook's functions.",
    "limit": "Concurrency, delegation depth and silence.",
    "result": "For agents: hand in a typed result.",
    "history": "Query what happened.",
    "mcp": "Let outside MCP clients in.",
    "mission": "Follow and steer conversations.",
    "multichat": "Saved sets of agents to ask side by side.",
    "notebook": "Read, edit and run notebooks.",
    "orchestration": "Whom an agent may hand work to.",
    "picture": "The image that stands for an agent or a project.",
    "agent history": "Earlier settings of an agent.",
    "permission": "Remembered answers to cards.",
    "agents": "Export and import agents.",
    "attachment": "What each agent receives.",
    "docs": "Search and read the manual.",
    "instructions": "What every agent is told.",
    "memory": "Notes and pitfalls that agents record, and curated rules.",
    "pole": "Groups of projects.",
    "preference": "What your account has chosen in Lab.",
    "pipeline": "Saved steps that are opened together as tasks.",
    "profile": "A backend, model and key under one name.",
    "prompt": "Read, compare and edit what agents are told.",
    "project": "Folders that agents work on together.",
    "role": "Prompts and defaults that agents share.",
    "routine": "Tasks that are opened on a schedule.",
    "trigger": "Actions on a webhook, an event or a schedule.",
    "rule": "What people want agents to keep in mind.",
    "server": "MCP servers to attach to agents.",
    "relay": "For agents: the tools of an attached server.",
    "template": "Saved sets of grants.",
    "skill": "Instructions that agents read when they need them.",
    "task": "Work on the board, from code to merge.",
    "task file": "A task's attachments.",
    "team": "Sets of agents that message each other.",
    "launcher": "What can wrap an agent's process.",
    "trash": "Deleted agents.",
    "usage": "What agents have spent, for analysis.",
    "vault": "Secrets.",
    "version": "Earlier texts of a doc.",
    "workflow": "Graphs of agents, tasks, notebooks, queries and approvals.",
    "workflow version": "What was published.",
    "column": "The columns that a project adds to its board.",
    "stage": "The situations that agents run in.",
    "agent stage": "What an agent has on each stage.",
    "stage prompt": "A stage's own prompt.",
    "auditor": "The judge of an agent's runs.",
    "main": "The seat of the main orchestrator.",
    "message": "What waits in agents' inboxes.",
    "notification": "What JupyterLab tells you.",
    "file": "For agents: ask a reader about a large file.",
    "page": "For JupyterLab: the notebooks that a tab has open.",
    "server attachment": "Which tools each agent is granted.",
    "request": "Cards that wait for an answer.",
}


def call_daemon(operation: str, arguments: Json, route: Route | None = None) -> Any:
    return json.loads(call(route or Route(Home.locate()), operation, arguments))


def whole_path(path: str | Path) -> str:
    """For the daemon, which cannot know this working folder. Links stay as they were typed."""
    try:
        return os.path.abspath(typed_path(path))  # noqa: PTH100
    except FileNotFoundError:
        raise TimonError("invalid", "The current folder has been deleted. `cd` to one that exists.") from None


def read_input(path: str) -> str:
    """A text file, or standard input for `-`."""
    return decode(read_bytes(path), "The input" if path == "-" else path)


def read_bytes(path: str) -> bytes:
    if not path:
        raise TimonError("invalid", "A path is empty. Name a file, or - for stdin.")
    try:
        return sys.stdin.buffer.read() if path == "-" else typed_path(path).read_bytes()
    except OSError as error:
        raise TimonError("invalid", f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _parameters(spec: Json) -> list[click.Parameter]:
    name, kind, required = spec["name"], spec["type"], spec["required"]
    flag = "--" + name.replace("_", "-")
    value = click.Choice(spec["choices"], case_sensitive=False) if kind == "choice" else TYPES.get(kind, str)
    if kind in ("piped", "binary"):
        return [
            click.Option(["--file", name], default="-", metavar="PATH", help="Read this file, not stdin.")
        ]
    if spec["positional"]:
        return [click.Argument([name], type=value, required=required, nargs=-1 if kind == "texts" else 1)]
    if kind == "flag":
        return [click.Option([f"{flag}/--no-{flag[2:]}"], default=None)]
    helps = {"texts": "Repeat it for each entry.", "json": "As JSON."}
    option = click.Option(
        [flag],
        type=value,
        required=required,
        multiple=kind == "texts",
        metavar="DIR" if kind == "folder" else None,
        help=helps.get(kind),
    )
    return [option, click.Option([f"{flag}-file"], metavar="FILE")] if kind == "file" else [option]


def _argument(spec: Json, given: Json) -> Any:
    name, kind = spec["name"], spec["type"]
    value = given[name]
    if kind == "file" and (path := given[f"{name}_file"]) is not None:
        if value is not None:
            raise TimonError("invalid", f"Give --{name} or --{name}-file, not both.")
        return read_input(path)
    if value is None or value == ():
        return None
    if kind == "piped":
        return read_input(value)
    if kind == "binary":
        return base64.b64encode(read_bytes(value)).decode()
    if kind == "folder":
        return value and whole_path(value)
    if kind == "json":
        try:
            return json.loads(value)
        except ValueError as error:
            raise TimonError("invalid", f"{name} must be JSON: {error}.") from None
    return value


class _Operation(click.Command):
    """Its parameters are made on first use: making all commands' would slow the start of each."""

    def __init__(self, name: str, entry: Json) -> None:
        super().__init__(name, callback=self._run, help=entry["help"])
        self._entry = entry
        del self.params

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        own = [parameter for spec in self._entry["parameters"] for parameter in _parameters(spec)]
        return json_option(click.Command(self.name, params=own)).params

    def _run(self, as_json: bool, **given: Any) -> None:
        entry = self._entry
        arguments = {spec["name"]: _argument(spec, given) for spec in entry["parameters"]}
        result = call_daemon(entry["operation"], arguments)
        if not as_json and (printer := OWN_PRINTERS.get(entry["operation"])):
            printer(result)
        else:
            show(result, as_json, entry["columns"])


def add_operations(root: click.Group) -> None:
    for entry in json.loads(Path(__file__).with_name("catalogue.json").read_bytes()):
        for name in (entry["operation"].replace("_", "-").replace(".", " "), *entry["aliases"]):
            *nouns, verb = name.split()
            group = root
            for noun in nouns:
                about = GROUP_HELP.get(f"{group.name} {noun}", GROUP_HELP.get(noun))
                child = group.commands.setdefault(noun, click.Group(noun, help=about))
                assert isinstance(child, click.Group)
                group = child
            # A command written by hand keeps its name.
            group.commands.setdefault(verb, _Operation(verb, entry))
