from base64 import b64encode
from collections import Counter
from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from timon_lab.model.base import NO_MATH
from timon_lab.model.reads import TrialPlan
from timon_lab.text import printable

from .plot import Plot, draw
from .rates import Rate

if TYPE_CHECKING:
    import pandas

NO_MODEL = "This backend has no model, so the rates say nothing about how a model would choose."


@dataclass
class Run:
    description: str
    """Its label."""
    prompt: str
    should_read: bool
    run: int
    read: bool | None = None
    """None if it failed or never started."""
    mission_id: str | None = None
    error: str | None = None


def announcement(plan: TrialPlan) -> str:
    missions = f"{plan.missions:,} read-only mission{'s' * (plan.missions != 1)}"
    on = ", ".join(filter(None, (plan.backend, plan.model)))
    said = [f"Evaluating {plan.skill} takes {missions} of {plan.agent} on {on}."]
    if not plan.has_model:
        said.append("It spends no tokens.")
    else:
        said.append(
            f"Their prompts come to about {plan.least_tokens:,} tokens, before the CLI's own and replies."
        )
        cost = "" if plan.usual_usd is None else f" and {plan.usual_usd:.2f} USD"
        said.append(
            "The agent has no recorded usage to estimate the total from."
            if plan.usual_tokens is None
            else f"Going by its latest missions, expect about {plan.usual_tokens:,} tokens{cost} in all."
        )
    return " ".join([*said, *filter(None, [plan.note])])


class Evaluation:
    """`summary` has a row per description, and `runs` one per mission. A run that failed is in no rate."""

    def __init__(self, plan: TrialPlan, descriptions: dict[str, str | None], runs: list[Run]) -> None:
        self.plan, self._runs = plan, runs
        self.descriptions = {label: text or plan.description for label, text in descriptions.items()}
        self._counts = Counter((run.description, run.should_read, run.read) for run in runs)
        self._rates = {label: (self._rate(label, True), self._rate(label, False)) for label in descriptions}

    @property
    def summary(self) -> "pandas.DataFrame":
        """The read rate and the false-read rate, each with its 95% interval and its counts."""
        import pandas

        return pandas.DataFrame(self.records()["summary"])

    @property
    def runs(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.records()["runs"]).astype({"read": "boolean"})

    def plot(self) -> Plot:
        return draw(self._rates)

    def records(self) -> dict[str, list[dict[str, Any]]]:
        """Both tables as plain values."""
        summary = []
        for label, pair in self._rates.items():
            row: dict[str, Any] = {"description": label}
            for name, rate in zip(("read", "false_read"), pair, strict=True):
                figures = (rate.value, *rate.interval) if rate.runs else (None, None, None)
                row |= dict(zip((f"{name}_rate", f"{name}_low", f"{name}_high"), figures, strict=True))
            failed = self._counts[label, True, None] + self._counts[label, False, None]
            row |= {"reads": pair[0].reads, "should_runs": pair[0].runs}
            summary.append(
                row | {"false_reads": pair[1].reads, "should_not_runs": pair[1].runs, "failed": failed}
            )
        return {"summary": summary, "runs": [asdict(run) for run in self._runs]}

    def _rate(self, label: str, should_read: bool) -> Rate:
        reads = self._counts[label, should_read, True]
        return Rate(reads, reads + self._counts[label, should_read, False])

    def _remarks(self) -> list[str]:
        remarks = [] if self.plan.has_model else [NO_MODEL]
        if errors := [run.error for run in self._runs if run.error]:
            remarks.append(
                f"{len(errors):,} of {len(self._runs):,} runs did not finish, and are in no rate. {errors[0]}"
            )
        return remarks

    def __repr__(self) -> str:
        lines = [f"Reads of {self.plan.skill} by {self.plan.agent}, with 95% intervals"]
        for label, (wanted, unwanted) in self._rates.items():
            lines += [label, f"  read rate        {wanted}", f"  false-read rate  {unwanted}"]
        return printable("\n".join([*lines, *self._remarks()]))

    def _repr_html_(self) -> str:
        source = "data:image/svg+xml;base64," + b64encode(self.plot().svg.encode()).decode()
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self._remarks())
        title = escape(f"Reads of {self.plan.skill} by {self.plan.agent}")
        image = f'<img src="{source}" alt="{escape(repr(self))}">'
        return f"<div {NO_MATH}><p><strong>{title}</strong></p>{image}{remarks}</div>"
