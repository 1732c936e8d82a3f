"""What a plan card needs of the board, and what its agent is told."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import BeforeValidator, Field

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.missions import Mission
from timon_lab.model.requests import Plan, PlannedTask, PlanResult, Request

from .journal import Change

MOST_TASKS = 50
ANSWERS = ["accept", "reject"]
NOBODY_THERE = (
    "Nobody is there to accept a plan, because the run is unattended. No task was added. "
    "The user can run it again and answer the card."
)


def _without_strange_fields(task: Any) -> Any:
    """A misspelt `after` would otherwise start a task too early."""
    if isinstance(task, dict) and (strange := sorted(task.keys() - PlannedTask.model_fields.keys())):
        raise ValueError(f"a task has no {strange[0]!r}, only {', '.join(PlannedTask.model_fields)}")
    return task


PlannedTasks = Annotated[
    list[Annotated[PlannedTask, BeforeValidator(_without_strange_fields)]], Field(max_length=MOST_TASKS)
]


@dataclass(frozen=True)
class Admission:
    """Tasks that have been checked, and of which none is added yet."""

    plan: Plan
    save: Change
    """For the transaction that closes the card, so that a crash leaves both or neither."""
    start: Callable[[], None]


class Admitting(Protocol):
    def admission(
        self, caller: Principal, mission: Mission, plan: Plan, edited: list[PlannedTask] | None
    ) -> Admission: ...


def plan_result(request: Request, mission: Mission) -> PlanResult:
    plan, note = request.plan, request.note
    if request.automatic:
        return PlanResult(next_step=f"{NOBODY_THERE} Put the plan in your reply.")
    if request.status == "expired":
        return PlanResult(next_step="The turn was stopped, and no task was added.")
    if plan is None or request.answer is None:
        return PlanResult(next_step="No answer yet. End your turn: it will arrive as a message.")
    if request.answer == "reject":
        revise = "Propose a plan that meets the note, if it asks for one." if note else "Ask what they want."
        return PlanResult(answer="reject", note=note, next_step=f"No task was added. {revise}")
    rest = "Say so briefly and end your turn: a recap will wake you when they have ended, or one is blocked."
    if mission.task_id and mission.stage != "mention":
        rest = "Go on with your own task. `task_wait` waits for one of them."
    return PlanResult(
        answer="accept",
        tasks={task_id: task.title for task_id, task in zip(plan.task_ids, plan.tasks, strict=True)},
        changes=plan.changes,
        note=note,
        next_step=f"The tasks are on the board and start by themselves, so do not do them yourself. {rest}",
    )


def plan_message(request: Request, mission: Mission) -> str:
    """The answer, for an agent whose call has returned."""
    result = plan_result(request, mission)
    paragraphs = [
        f"You proposed {request.title}\n\nI {result.answer} the plan.",
        "\n".join(f"- {task_id}: {title}" for task_id, title in result.tasks.items()),
        "\n".join(["What I changed:", *(f"- {each}" for each in result.changes)]) if result.changes else "",
        result.note and f"My note: {result.note}",
        result.next_step,
    ]
    return "\n\n".join(filter(None, paragraphs))
