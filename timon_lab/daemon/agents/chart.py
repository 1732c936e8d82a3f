"""Who orchestrates whom: pure functions of roles, reporting lines and hand-set lists."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from timon_lab.model.agents import OrchestrationRule

ORCHESTRATOR = "orchestrator"


class Seat(Protocol):
    role: str | None
    reports_to: str | None
    orchestrates: list[str] | None


Chart = Mapping[str, Seat]


def rule_of(seat: Seat) -> OrchestrationRule:
    return "hand-set list" if seat.orchestrates is not None else inherited_rule(seat)


def inherited_rule(seat: Seat) -> OrchestrationRule:
    return "orchestrator role" if (seat.role or "").lower() == ORCHESTRATOR else "reporting lines"


def leads_of(chart: Chart, name: str) -> Iterator[str]:
    """Nearest first. It ends at a lead that the chart lacks, and after one round of a cycle."""
    seen = set()
    while (lead := chart[name].reports_to) is not None and lead in chart and lead not in seen:
        seen.add(name := lead)
        yield lead


def reports_of(chart: Chart, name: str) -> set[str]:
    """At any depth."""
    direct: dict[str | None, list[str]] = {}
    for each, seat in chart.items():
        direct.setdefault(seat.reports_to, []).append(each)
    found = direct.pop(name, [])
    for each in found:
        found.extend(direct.pop(each, ()))
    return set(found)


def orchestrated(chart: Chart, name: str, rule: OrchestrationRule | None = None) -> set[str]:
    """Itself always among them."""
    match rule or rule_of(chart[name]):
        case "hand-set list":
            return {name, *(chart.keys() & (chart[name].orchestrates or ()))}
        case "orchestrator role":
            return set(chart)
        case "reporting lines":
            return {name, *reports_of(chart, name)}


def orchestrators_of(chart: Chart, name: str) -> set[str]:
    """The others that orchestrate it."""
    leads = set(leads_of(chart, name))
    return {
        each
        for each, seat in chart.items()
        if name in (seat.orchestrates or ())
        or rule_of(seat) == "orchestrator role"
        or (rule_of(seat) == "reporting lines" and each in leads)
    } - {name}


def objection(chart: Chart, name: str, target: str) -> str | None:
    """Why one does not orchestrate the other, and what would change that."""
    if target in orchestrated(chart, name):
        return None
    if rule_of(chart[name]) == "hand-set list":
        return (
            f"{name} orchestrates only the agents on its hand-set list, and {target} is not on it. "
            f"A person can add {target} to the list, on the Orchestration tab of {name}."
        )
    report = "" if target in leads_of(chart, name) else f"make {target} report to {name}, "
    return (
        f"by the reporting lines, {target} does not report to {name}. A person can {report}"
        f"set by hand whom {name} orchestrates, or give {name} the orchestrator role."
    )
