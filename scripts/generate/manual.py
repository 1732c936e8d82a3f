"""The manual's reference pages."""

from collections.abc import Iterable, Sequence
from typing import Any

from traitlets import TraitType

from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import AGENT_RIGHTS, BUNDLES, RIGHTS
from timon_lab.daemon.store.views import VIEWS

from .annotations import NOTICE

TABLE_START, TABLE_END = "<!-- Generated from TimonPolicy -->", "<!-- End of what is generated -->"
RIGHTS_START = "<!-- Generated from the rights and their bundles -->"
CALLERS = {"people": "people", "agents": "agents", "all": "both"}


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in (heading, ["---"] * len(heading), *rows))


def _operation_row(operation: Operation) -> list[str]:
    arguments = [each.name + ("" if each.default is each.empty else "?") for each in operation.parameters]
    return [
        f"`{operation.name}`",
        operation.description.replace("\n\n", " ").replace("\n", " "),
        ", ".join(f"`{each}`" for each in arguments),
        f"`{operation.right}`" if operation.right else "",
        CALLERS[operation.callers],
    ]


def reference_page(operations: Sequence[Operation]) -> str:
    blocks = [
        f"<!-- {NOTICE} -->\n# Operations",
        "[Interfaces](interfaces.md) says how each is named in Python, on the command line, in REST "
        "and in MCP. `?` marks an optional argument.",
        _table(["Operation", "What it does", "Arguments", "Right", "For"], map(_operation_row, operations)),
        "## Rights",
        "[Accounts and rights](accounts.md#rights) says what each allows and who has it. An operation for "
        "people is refused to an agent whatever its rights.",
    ]
    return "\n\n".join(blocks) + "\n"


def _policy_row(name: str, trait: TraitType[Any, Any]) -> list[str]:
    default = trait.default()
    return [f"`{name}`", "None" if default in (None, "", [], {}) else f"`{default!r}`", trait.help]


def policy_page(written: str) -> str:
    """The page as it was written, with the table of settings filled in."""
    traits = TimonPolicy.class_traits(config=True)
    rows = (_policy_row(name, traits[name]) for name in vars(TimonPolicy) if name in traits)
    table = _table(["`TimonPolicy.`", "Default", "Meaning"], rows)
    return _filled(written, TABLE_START, table)


def accounts_page(written: str) -> str:
    """The page as it was written, with the table of rights filled in."""
    holders = {name.title(): held for name, held in BUNDLES.items() if held} | {"Agents": AGENT_RIGHTS}
    rows = (
        [f"`{right}`", text, *("yes" if right in held else "" for held in holders.values())]
        for right, text in RIGHTS.items()
    )
    return _filled(written, RIGHTS_START, _table(["Right", "Allows", *holders], rows))


def _filled(written: str, start: str, table: str) -> str:
    before, _, rest = written.partition(start)
    return f"{before}{start}\n\n{table}\n\n{TABLE_END}{rest.partition(TABLE_END)[2]}"


def views_page() -> str:
    blocks = [
        f"<!-- {NOTICE} -->\n# SQL views",
        "[History in SQL](sql.md) says how to query them. Times are in UTC.",
    ]
    for view in VIEWS:
        columns = ([f"`{column.name}`", column.comment] for column in view.columns)
        blocks += [f"## {view.name}", f"{view.comment}.", _table(["Column", "Meaning"], columns)]
    return "\n\n".join(blocks) + "\n"
