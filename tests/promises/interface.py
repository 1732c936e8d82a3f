"""The public interface as lines of text, and what a change to it breaks.

At a release, `python -m tests.promises.interface` adds what is new to `interface.txt`.
"""

import dataclasses
import dis
import inspect
import sys
import types
import typing
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin
from unittest.mock import Mock

import click
import duckdb
from pydantic import BaseModel

import timon_lab
from timon_lab import plugin
from timon_lab.cli.main import timon
from timon_lab.client import awaitable, blocking
from timon_lab.client.evaluation.result import Evaluation
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.daemon.plugins.state import State
from timon_lab.daemon.store.migrations import migrate
from timon_lab.daemon.store.views import create_views
from timon_lab.daemon.wiring import OPERATIONS
from timon_lab.model.base import Records
from timon_lab.model.errors import HTTP_STATUS
from timon_lab.notebook import mission_widgets, page_widgets, widget
from timon_lab.notebook.magics import TimonMagics
from timon_lab.server.app import TimonLab
from timon_lab.server.toolbox import FINDERS

RECORD = Path(__file__).with_name("interface.txt")
LEGEND = """\
# What programs may rely on. Written by `python -m tests.promises.interface`; nothing is ever taken out.
# A line is `KIND NAME = MEMBER...`, and a member is `NAME[@POSITION][!][:TYPE|TYPE...]`.
# `!` is required, `T[]` a list, `T{}` a mapping, and `->` the result.
# `takes` is a record in an argument, and `gives` one in a result.
# A generated Python method has its operation's arguments, so only its name is here.
"""
# Timon's own helpers on public classes. The manual names none of them.
INTERNAL = {"from_disk", "stopping", "asset_version", "view", "is_given_to", "diff_lines", "totals"}
READ_BY_PROGRAMS = ("gives", "view")


def _ours(thing):
    return getattr(thing, "__module__", "").startswith("timon_lab")


def _member(name, position=None, required=False, types=()):
    typed = ":" + "|".join(dict.fromkeys(types)) if types else ""
    return f"{name}{f'@{position}' if position else ''}{'!' * required}{typed}"


def _argument(number, parameter, types=()):
    position = None if parameter.kind == parameter.KEYWORD_ONLY else number
    return _member(parameter.name, position, parameter.default is parameter.empty, types)


class Survey:
    def __init__(self):
        self.lines = {}

    def text(self):
        return LEGEND + "".join(
            f"{name} = {' '.join(each)}".rstrip() + "\n" for name, each in sorted(self.lines.items())
        )

    def types(self, annotation, kind):
        """The alternatives that it allows. Each record among them gets a line of this kind."""
        origin, inner = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self.types(inner[0], kind)
        if origin is Literal:
            return [repr(each).replace(" ", "_") for each in inner]
        if origin in (typing.Union, types.UnionType):
            return [name for each in inner for name in self.types(each, kind)]
        if origin is dict:
            return [name + "{}" for name in self.types(inner[1], kind)]
        if origin is not None:
            return [name + "[]" for each in inner if each is not ... for name in self.types(each, kind)]
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return [self.record(annotation, kind)]
        return ["None" if annotation in (None, type(None)) else annotation.__name__]

    def record(self, model, kind):
        if (line := f"{kind} {model.__name__}") not in self.lines:
            members = self.lines[line] = []
            for name, field in model.model_fields.items():
                required, allowed = (
                    kind == "takes" and field.is_required(),
                    self.types(field.annotation, kind),
                )
                if not field.exclude:
                    members.append(_member(field.alias or name, None, required, allowed))
            members += [f"{name}()" for name in _methods(model) if name not in vars(BaseModel)]
        return model.__name__

    def operations(self):
        for each in OPERATIONS:
            callers = ["people", "agents"] if each.callers == "all" else [each.callers]
            right, tool = f"right/{each.right}".replace(":", "/"), f"{each.tool_server}/{each.tool_name}"
            self.lines[f"operation {each.name}"] = [
                *(
                    _argument(n, it, self.types(it.annotation, "takes"))
                    for n, it in enumerate(each.parameters, 1)
                ),
                _member("->", types=self.types(each.returns, "gives")),
                *(f"({fact})" for fact in [*callers, *["GET"] * (not each.writes), tool, right]),
            ]
        for tool in FINDERS:
            schema = tool["inputSchema"]
            self.lines[f"tool {tool['name']}"] = [
                _member(it, None, it in schema["required"]) for it in schema["properties"]
            ]

    def function(self, path, function):
        members = self.lines[f"python {path}()"] = ["(await)"] * inspect.iscoroutinefunction(function)
        given = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
        for number, it in enumerate(given, 1):
            if get_origin(it.annotation) is typing.Unpack:
                members += get_args(it.annotation)[0].__annotations__
            elif it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
                members.append("*" if it.kind == it.VAR_POSITIONAL else "**")
            else:
                members.append(_argument(number, it))

    def python_class(self, path, cls):
        names = self.lines[f"python {path}"] = _attributes(cls)
        for name, method in _methods(cls).items():
            names.append(name)
            if not method.__module__.startswith("timon_lab.api."):
                self.function(f"{path}.{name}", method)

    def python_object(self, path, thing):
        self.python_class(path, type(thing))
        for name, part in vars(thing).items():
            if not name.startswith("_") and _ours(type(part)):
                self.python_object(f"{path}.{name}", part)

    def python(self):
        for module in (timon_lab, plugin):
            self.lines[f"python {module.__name__}"] = list(module.__all__)
            for name in set(module.__all__) - {"__version__", "Context"}:
                if inspect.isfunction(thing := getattr(module, name)):
                    self.function(name, thing)
                elif issubclass(thing, BaseModel):
                    self.record(thing, "gives")
                else:
                    self.python_class(name, thing)
        self.python_object("lab", blocking.Lab(Mock()))
        self.python_object("async_lab", awaitable.AsyncLab(Mock()))
        self.python_object("ctx", plugin.Context(Mock(), Mock(), Mock(), {}, object.__new__(State), Mock()))
        handles = [blocking.Agent, blocking.Mission, awaitable.AsyncAgent, awaitable.AsyncMission]
        modules = (widget, mission_widgets, page_widgets)
        widgets = [
            it
            for each in modules
            for it in vars(each).values()
            if isinstance(it, type) and widget.TimonWidget in it.__bases__
        ]
        for each in (*handles, Records, Evaluation, *widgets):
            self.python_class(each.__name__, each)

    def command(self, path, command):
        members, number = [], 0
        for each in command.params:
            choices = [repr(it) for it in getattr(each.type, "choices", ())]
            if isinstance(each, click.Argument):
                members.append(_member("ARGUMENT", number := number + 1, each.required, choices))
            else:
                members += [
                    _member(it, None, each.required, choices) for it in (*each.opts, *each.secondary_opts)
                ]
        self.lines[f"command {path}"] = members
        if isinstance(command, click.Group):
            for name in command.list_commands(context := click.Context(command)):
                self.command(f"{path} {name}", command.get_command(context, name))

    def views(self):
        with duckdb.connect() as connection:
            migrate(connection)
            create_views(connection)
            for view, column, kind, *_ in connection.execute("FROM view_columns").fetchall():
                self.lines.setdefault(f"view {view}", []).append(
                    _member(column, types=[kind.replace(" ", "_")])
                )

    def names(self):
        self.lines["errors codes"] = [f"{code}:{status}" for code, status in HTTP_STATUS.items()]
        self.lines["plugin permissions"] = [each.replace(":", "/") for each in PERMISSIONS]
        for each in (TimonLab, TimonPolicy):
            self.lines[f"settings {each.__name__}"] = sorted(each.class_own_traits(config=True))
        for name, magic in _methods(TimonMagics).items():
            self.lines[f"magic {name}"] = [
                flag for each in magic.parser._actions for flag in each.option_strings
            ]


def _declared(cls):
    bases = filter(_ours, reversed(cls.__mro__))
    return {name: it for base in bases for name, it in vars(base).items() if name not in INTERNAL}


def _methods(cls):
    return {name: it for name, it in _declared(cls).items() if inspect.isfunction(it) and name[0] != "_"}


def _attributes(cls):
    names = {name for name, it in _declared(cls).items() if not inspect.isfunction(it)}
    if dataclasses.is_dataclass(cls):
        names |= {each.name for each in dataclasses.fields(cls)}
    for base in filter(_ours, cls.__mro__):
        if inspect.isfunction(init := vars(base).get("__init__")):
            names |= {step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"}
    return sorted(name for name in names if name[0] != "_")


def present():
    survey = Survey()
    survey.operations()
    survey.python()
    survey.command("timon", timon)
    survey.views()
    survey.names()
    return survey.text()


class Member(typing.NamedTuple):
    position: str
    required: bool
    types: set[str]


def _parsed(text):
    lines = {}
    for line in text.splitlines():
        if not line.startswith("#"):
            title, _, members = line.partition(" =")
            lines[title] = {}
            for member in members.split():
                head, _, kinds = member.partition(":")
                name, _, position = head.removesuffix("!").partition("@")
                # Only its place tells one argument of a command from another.
                name += position * (name == "ARGUMENT")
                lines[title][name] = Member(position, head.endswith("!"), set(kinds.split("|")) - {""})
    return lines


def _changes(title, before, after):
    for name, was in before.items():
        if (now := after.get(name)) is None:
            yield f"{name} is gone"
            continue
        if was.position not in ("", now.position):
            yield f"{name} has moved"
        if now.types and (lost := was.types - now.types):
            yield f"{name} is no longer {'|'.join(sorted(lost))}"
        # A set of names may grow, but a reader is not ready for None or another type.
        gained = sorted(each for each in now.types - was.types if not each.startswith("'"))
        if gained and (name == "->" or title.startswith(READ_BY_PROGRAMS)):
            yield f"{name} may now be {'|'.join(gained)}"
    for name, now in after.items():
        if now.required and not (name in before and before[name].required):
            yield f"{name} is now required"


def broken(recorded, current):
    """What a program that was written against `recorded` could trip over."""
    problems, now = [], _parsed(current)
    for title, before in _parsed(recorded).items():
        changes = _changes(title, before, now[title]) if title in now else ["it is gone"]
        problems += [f"{title}: {change}" for change in changes]
    return problems


if __name__ == "__main__":
    text = present()
    if RECORD.exists() and (problems := broken(RECORD.read_text(), text)):
        sys.exit("\n".join(["Nothing was written. Put these back first:", *problems]))
    RECORD.write_text(text)
