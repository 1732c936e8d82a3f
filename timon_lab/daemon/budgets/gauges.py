"""A budget held against what was spent."""

from dataclasses import dataclass
from typing import Literal

from timon_lab.model.budgets import Budget
from timon_lab.model.missions import Usage

WARNING_SHARE = 0.8
Measure = Literal["tokens", "usd", "runs"]
SPENDING: tuple[Measure, ...] = ("tokens", "usd")
MEASURES: tuple[Measure, ...] = (*SPENDING, "runs")


@dataclass(frozen=True)
class Spent:
    tokens: int = 0
    usd: float = 0
    runs: int = 0

    @classmethod
    def of(cls, usage: Usage, runs: int = 0) -> "Spent":
        return cls((usage.input_tokens or 0) + (usage.output_tokens or 0), usage.cost_usd or 0, runs)

    def __add__(self, other: "Spent") -> "Spent":
        return Spent(self.tokens + other.tokens, round(self.usd + other.usd, 9), self.runs + other.runs)

    def __sub__(self, other: "Spent") -> "Spent":
        return self + Spent(-other.tokens, -other.usd, -other.runs)


@dataclass(frozen=True)
class Gauge:
    title: str
    """Such as "the daily budget of agent writer"."""
    budget: Budget
    spent: Spent
    fix: str

    def past(self, share: float, measures: tuple[Measure, ...] = MEASURES) -> str | None:
        """How much is spent, in words, if that is at least this share of a limit."""
        for measure in measures:
            limit, spent = getattr(self.budget, measure), getattr(self.spent, measure)
            if limit is not None and spent >= limit * share:
                return (
                    f"{spent:g} of {limit:g} USD" if measure == "usd" else f"{spent:,} of {limit:,} {measure}"
                )
        return None

    @property
    def state(self) -> Literal["ok", "warning", "reached"]:
        return "reached" if self.past(1) else "warning" if self.past(WARNING_SHARE) else "ok"

    @property
    def counts_only_money(self) -> bool:
        return self.budget.usd is not None and self.budget.tokens is None

    def refusal(self, measures: tuple[Measure, ...]) -> str | None:
        spent = self.past(1, measures)
        return spent and f"This reached {self.title}: {spent}. {self.fix}"

    def warning(self) -> str | None:
        if spent := self.past(1):
            return f"This used up {self.title}: {spent}."
        spent = self.past(WARNING_SHARE)
        return spent and f"This is nearing {self.title}: {spent}."
