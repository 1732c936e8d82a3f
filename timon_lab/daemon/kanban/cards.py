"""A task as clients see it: with who has it now, what it waits for, and what it has cost."""

from collections.abc import Iterator, Mapping
from typing import Protocol, TypeVar

from timon_lab.daemon.core.clock import now
from timon_lab.model.tasks import TaskCard

from .dependencies import unmet
from .options import actions_of, moves_of, places_of
from .work import Work

Shown = TypeVar("Shown", bound=TaskCard)


class Relatives(Protocol):
    @property
    def tasks(self) -> Mapping[str, Work]: ...

    def family(self, task: Work) -> Iterator[Work]: ...

    def at_work(self, task: Work) -> Work: ...


def _dependencies(task: Work, tasks: Mapping[str, Work]) -> str | None:
    waited_for = unmet(task, tasks)
    if not waited_for:
        return None
    first = min(waited_for, key=lambda each: each.status not in ("blocked", "cancelled"))
    state = {"blocked": ", which is blocked", "cancelled": ", which was cancelled"}.get(first.status, "")
    if first.status == "backlog":
        state = ", which is in the backlog"
    more = f", and {len(waited_for) - 1} more" if len(waited_for) > 1 else ""
    return f"Waits for “{first.title}”{state}{more}."


def _waiting_for(task: Work, busy: Work, tasks: Mapping[str, Work], open_requests: int) -> str | None:
    if task.rests_in_column:
        return "Waits for you to move it on."
    if task.status in ("backlog", "ready") and (dependencies := _dependencies(task, tasks)):
        return dependencies
    if task.status == "ready" and task.type != "todo":
        later = task.start_at and task.start_at > now()
        return "Waits for its start time." if later else "Waits for a free place."
    if task.status == "blocked":
        return (task.blocked_reason or "").partition("\n")[0]
    if open_requests:
        return "Waits for an answer to a card."
    if task.status == "running" and busy.type == "audit" and not busy.queued:
        return f"Waits for the auditor of {busy.assignee}."
    if task.status == "running" and busy.queued:
        return f"Waits for {busy.assignee}, who is busy with other tasks."
    return f"Waits until all of its group, {task.group}, can be merged." if task.parked else None


def shown(kind: type[Shown], task: Work, board: Relatives) -> Shown:
    family, busy = list(board.family(task)), board.at_work(task)
    # A picked attempt's mission goes on under the task, whose figure is then the later one.
    costs = {mission: cost for each in family[::-1] for mission, cost in each.spent.items()}
    open_requests = sum(each.open_requests for each in family)
    derived = {
        "agent": busy.assignee or task.assignee,
        "mission_id": busy.mission_id or task.mission_id,
        "cost_usd": sum(costs.values()) if costs else None,
        "open_requests": open_requests,
        "waiting_for": _waiting_for(task, busy, board.tasks, open_requests),
        "actions": actions_of(task, any(each.worktree for each in family)),
        "moves": moves_of(task),
        "places": places_of(task),
    }
    return kind(**{name: getattr(task, name) for name in kind.model_fields} | derived)
