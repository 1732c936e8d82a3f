"""The tables of the page about a plugin's `ctx`. The text around them is written by hand."""

import inspect
import re
from collections.abc import Iterable
from functools import reduce
from typing import Any, cast, get_args

from timon_lab.daemon.plugins.changes import RIGHT_TO_HEAR
from timon_lab.daemon.plugins.facades import Facades
from timon_lab.daemon.plugins.facades.events import READ_PERMISSION
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.daemon.plugins.rules import ELSEWHERE, RULES
from timon_lab.daemon.plugins.rules.automations import ACTION_PERMISSION
from timon_lab.daemon.plugins.rules.call import Rule
from timon_lab.daemon.wiring import OPERATIONS

from .manual import _table

BLOCK = re.compile(r"(<!-- generated: ([\w. ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
RIGHT_OF = {each.name: each.right for each in OPERATIONS}


def _code(names: Iterable[str]) -> str:
    return ", ".join("`" + name.replace(" or ", "` or `") + "`" for name in names)


def _method_row(operation: str, rule: Rule) -> list[str]:
    method = reduce(getattr, rule.method.split(".")[1:], cast(Any, Facades(cast(Any, None))))
    arguments = []
    for each in inspect.signature(method).parameters.values():
        if each.kind is each.VAR_KEYWORD:
            arguments += [f"{name}?" for name in get_args(each.annotation)[0].__annotations__]
        else:
            arguments.append(each.name + ("" if each.default is each.empty else "?"))
    right = rule.right or RIGHT_OF[operation]
    name = rule.method.removeprefix("ctx.")
    return [f"`{name}`", _code(arguments), inspect.getdoc(method) or "", _code(rule.needs), f"`{right}`"]


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name, rest in pairs:
        groups.setdefault(rest, []).append(name)
    return [[_code(names), rest] for rest, names in groups.items()]


def _block(name: str) -> str:
    if name == "permissions":
        rows = (
            [f"`{key}`", it.text, "yes" * it.sensitive, _code(it.includes)] for key, it in PERMISSIONS.items()
        )
        return _table(["Permission", "Lets the plugin", "Sensitive", "Includes"], rows)
    if name == "actions":
        return _table(
            ["Action", "Permission"], _grouped((key, _code([it])) for key, it in ACTION_PERMISSION.items())
        )
    if name == "tools":
        tools = ((key.replace(".", "_"), _code(needs) or "none") for key, needs in ELSEWHERE.items())
        return _table(["Tools", "The plugin's permission"], _grouped(tools))
    if name == "events":
        events = (
            (key, f"`{it}` | `{RIGHT_TO_HEAR[key.partition('_')[0]]}`") for key, it in READ_PERMISSION.items()
        )
        return _table(["Events", "Permission", "The account's right"], _grouped(events))
    facades = tuple(f"ctx.{each}." for each in name.split())
    methods = (_method_row(key, rule) for key, rule in RULES.items() if rule.method.startswith(facades))
    return _table(["Method", "Arguments", "What it does", "Permission", "The account's right"], methods)


def with_plugin_tables(page: str) -> str:
    return BLOCK.sub(lambda found: f"{found[1]}{_block(found[2])}\n{found[3]}", page)
