from typing import Literal

from .base import Record


class Capabilities(Record):
    """What a backend can do. Code above the backends asks this, never for a CLI's name."""

    has_model: bool = True
    tools: bool = True
    """It can call Timon's tools."""
    files: bool = True
    native_skills: bool = False
    """It can take Timon's skills as its own."""
    permission_cards: bool = True
    resume: bool = True
    thinking: bool = False
    cost: bool = False
    long_tool_calls: bool = False
    """It waits for a tool as long as it takes, so a question need not be asked again."""
    limits_reads: bool = False
    """Its reading tool can be made to refuse a large read, which `large_reads="enforce"` needs."""
    counts_turns: bool = False
    """It counts model turns itself, and stops at a limit. Else Timon counts rounds of tool calls."""
    enforcement: str = ""
    """In a sentence or two for the agent editor: what permission modes and denied tools can enforce."""


class Backend(Record):
    headline = ("name", "title", "installed", "description", "forbidden")

    name: str
    title: str
    description: str
    builtin: bool
    command: list[str] | None = None
    """Of a program that was added. Its arguments are shown only with `agents:privileged-config`."""
    installed: bool
    installable: bool = False
    """`backend.install` can fetch it."""
    fix: str | None = None
    """What to do when it is not installed."""
    by_operator: bool = False
    """The operator's policy provides it."""
    forbidden: str | None = None
    """Why the operator's policy rules it out."""
    capabilities: Capabilities


class Thinking(Record):
    """How a model's thinking is set: a slider over levels, three token budgets, a switch, or not at all."""

    control: Literal["levels", "budget", "switch", "none"] = "none"
    levels: list[str] = []
    """The values that `thinking` takes, lowest first."""


class Model(Record):
    headline = ("id", "title", "default", "source")

    id: str
    title: str
    default: bool = False
    thinking: Thinking = Thinking()
    source: Literal["cli", "builtin"] = "cli"


class Check(Record):
    """One finding of `timon doctor`."""

    name: str
    status: Literal["ok", "failed", "absent"]
    """`absent` is an optional part that is not installed."""
    detail: str
    fix: str | None = None
