from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from .base import Record

Scope = Literal["daemon", "project", "agent", "mission"]
Period = Literal["day", "mission"]
Amount = Annotated[int, Field(ge=0, lt=10**15)]
Dollars = Annotated[float, Field(ge=0, lt=1e9)]


class Budget(Record):
    """The most that may be spent. What is left out has no limit."""

    # A misspelt limit must not pass as no limit.
    model_config = ConfigDict(extra="forbid")

    tokens: Amount | None = None
    """Input and output together."""
    usd: Dollars | None = None
    runs: Amount | None = None
    """Turns started."""


class BudgetStatus(Record):
    """A budget, and how much of it is spent. One that applies to each mission has no totals."""

    headline = ("title", "state", "tokens", "spent_tokens", "usd", "spent_usd", "runs", "spent_runs")

    title: str
    scope: Scope
    target: str | None
    """The project, agent or mission."""
    per: Period
    state: Literal["ok", "warning", "reached"]
    tokens: int | None
    usd: float | None
    runs: int | None
    spent_tokens: int | None = None
    spent_usd: float | None = None
    spent_runs: int | None = None
    by_operator: bool = False
    """It is the operator's, and cannot be changed from Timon."""


class Limits(Record):
    concurrent_missions: int = 16
    """Missions that work at once. The rest queue."""
    delegation_depth: int = 5
    """How many missions may be above one."""
    silence_seconds: float = 1800
    """A working agent that gives no sign for this long is stopped."""
