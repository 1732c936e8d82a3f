from datetime import datetime
from typing import Literal

from pydantic import Field

from .base import Record
from .tasks import Flow, TaskType
from .tools import ToolCall

PermissionAnswer = Literal["allow", "allow_session", "allow_always", "deny"]


class PlannedTask(Record):
    key: str = Field("", max_length=40)
    """A short name, for the `after` of other tasks."""
    title: str = Field(max_length=200)
    body: str = Field("", max_length=20_000)
    """All that its agent needs: the goal, what is known, and how to tell that it is done."""
    type: TaskType = "code"
    """A todo is for the user."""
    assignee: str | None = Field(None, max_length=200)
    """By default, the project's agent for that type."""
    flow: Flow | None = None
    """Usually left out. code-self skips the review."""
    group: str | None = Field(None, max_length=200)
    """Code tasks of one group get no review, and are merged together."""
    after: list[str] = Field([], max_length=100)
    """What it waits for: keys in this plan, or IDs of existing tasks."""


class Plan(Record):
    project: str
    summary: str = ""
    tasks: list[PlannedTask]
    """As proposed, and once it is accepted, as accepted."""
    task_ids: list[str] = []
    """The tasks on the board, in the same order."""
    changes: list[str] = []
    """What the person changed before accepting."""

    def as_text(self) -> str:
        numbers = {task.key: str(number) for number, task in enumerate(self.tasks, 1)}
        lines = [self.summary] if self.summary else []
        for task in self.tasks:
            after = " and ".join(numbers.get(each, each) for each in task.after)
            facts = [
                task.type,
                task.assignee,
                task.flow,
                task.group and f"group {task.group}",
                after and f"after {after}",
            ]
            lines.append(f"{numbers[task.key]}. {task.title} ({', '.join(filter(None, facts))})")
            lines += [f"   {line}" for line in task.body.splitlines()]
        return "\n".join([*lines, *self.changes])

    def without(self, *keys: str) -> list[PlannedTask]:
        """The other tasks. One that waited for a dropped task now waits for what that one waited for."""
        dropped = {task.key: task.after for task in self.tasks if task.key in keys}

        def awaited(after: list[str]) -> list[str]:
            return list(
                dict.fromkeys(
                    it for key in after for it in (awaited(dropped[key]) if key in dropped else [key])
                )
            )

        kept = (task for task in self.tasks if task.key not in dropped)
        return [task.model_copy(update={"after": awaited(task.after)}) for task in kept]


class Request(Record):
    """A card: an agent asks for permission, asks a question, or proposes tasks."""

    headline = ("id", "agent", "kind", "title", "answers")

    id: str
    mission_id: str
    agent: str
    owner: str = "user"
    """The mission's account. Only it gives `allow_session` or `allow_always`."""
    kind: Literal["permission", "question", "plan"]
    status: Literal["open", "answered", "expired"] = "open"
    title: str
    """The question, or the tool call or the plan in one line."""
    call: ToolCall | None = None
    plan: Plan | None = None
    answers: list[str] = []
    """What the card accepts, or a question's choices. A question also takes free text."""
    covers: str | None = None
    """What `allow_session` and `allow_always` would cover."""
    batch_id: str | None = None
    """The map that asks. `allow_session` then covers all its rows."""
    answer: str | None = None
    note: str | None = None
    automatic: bool = False
    """Timon decided, and nobody was asked."""
    decided_by: str | None = None
    """An account, or the setting that decided."""
    asked_at: datetime
    answered_at: datetime | None = None


class Permission(Record):
    """A remembered "Allow for this session" or "Always allow"."""

    headline = ("id", "agent", "scope", "covers")

    id: str
    agent: str
    scope: Literal["session", "always"]
    mission_id: str | None = None
    covers: str
    account: str
    granted_at: datetime


class QuestionResult(Record):
    answer: str | None
    next_step: str | None = None
    """What to do while there is no answer."""


class PlanResult(Record):
    answer: Literal["accept", "reject"] | None = None
    tasks: dict[str, str] = {}
    """The titles of the new tasks, by ID."""
    changes: list[str] = []
    note: str | None = None
    next_step: str
