from datetime import datetime
from html import escape
from typing import Literal

from pydantic import PositiveInt

from .base import NO_MATH, Record, Records
from .missions import Mission
from .stages import ColumnPlace

TaskType = Literal["code", "research", "review", "merge", "doc", "todo"]
StepType = Literal[TaskType, "column", "audit"]
"""A run in a column, and an audit, are only ever steps of a task."""
TaskStatus = Literal["backlog", "ready", "running", "blocked", "done", "cancelled"]
ENDED: tuple[TaskStatus, ...] = ("done", "cancelled")
RESTING: tuple[TaskStatus, ...] = (*ENDED, "blocked")
Flow = Literal["full", "code-self", "code-group"]
Step = Literal[
    "prepare",
    "attempts",
    "pick",
    "work",
    "check",
    "review",
    "rework",
    "approval",
    "group",
    "merge",
    "doc",
    "finish",
]
Hold = Literal["approval", "pick", "checkout", "pull_request"]
Verdict = Literal["pass", "changes_requested"]
Picker = Literal["reviewer", "user"]
TaskAction = Literal["retry", "assign", "approve", "request_changes", "pick", "cancel", "discard", "delete"]


class TaskCard(Record):
    """A task, without its long texts."""

    headline = ("id", "title", "project", "type", "status", "column", "step", "round", "agent", "waiting_for")

    id: str
    title: str
    project: str | None = None
    type: StepType = "code"
    flow: Flow = "full"
    group: str | None = None
    status: TaskStatus = "ready"
    column: str | None = None
    """The stage of the project's own column that holds it. While it rests there, it is in the backlog."""
    step: Step | None = None
    """Where it is in its pipeline. None before the start and after the end."""
    round: int = 0
    """The code round, from 1."""
    assignee: str | None = None
    """None until it starts, if it goes to the project's holder of the role."""
    agent: str | None = None
    """Who has it now: the assignee, or the reviewer or merger of the present step."""
    priority: int = 0
    """Higher starts first."""
    after: list[str] = []
    """The tasks that it depends on."""
    start_at: datetime | None = None
    parent_id: str | None = None
    """The task whose review, merge, doc or attempt it is."""
    blocked_reason: str | None = None
    hold: Hold | None = None
    """It is blocked though nothing failed. After `checkout` and `pull_request` it goes on by itself."""
    waiting_for: str | None = None
    """In one line, what keeps it from going on."""
    open_requests: int = 0
    """The cards that its agent waits on."""
    mission_id: str | None = None
    """The latest mission of `agent`."""
    cost_usd: float | None = None
    """With its reviews, merges and attempts. None if no backend reported any."""
    merge_sha: str | None = None
    comments: int = 0
    actions: list[TaskAction] = []
    """What a person can do with it now."""
    moves: list[TaskStatus] = []
    """The columns that it can be moved to."""
    places: list[ColumnPlace] = []
    """The sides of the work on which it can enter a column of its project's."""
    creator: str
    owner: str
    created_at: datetime
    updated_at: datetime
    ended_at: datetime | None = None


class Task(TaskCard):
    body: str = ""
    result: str | None = None
    """What its agent said when it closed it, or a review's findings."""
    attachments: list[str] = []
    model: str | None = None
    """In place of the assignee's own."""
    column_agents: dict[str, str] = {}
    """By stage, the agents that take the place of the columns' own."""
    on_stage: str | None = None
    """For a run in a column or an audit, its stage."""
    attempts: list[str] = []
    picker: Picker = "reviewer"
    picked: bool = False
    """It is the attempt that went on."""
    verdict: Verdict | None = None
    check_passed: bool | None = None
    """The last time that the project's check ran."""
    base: str | None = None
    branch: str | None = None
    worktree: str | None = None
    """None once it has been removed."""
    pull_request: str | None = None
    batch_id: str | None = None
    """The tasks that get one recap together."""
    started_at: datetime | None = None


class LineComment(Record):
    """A remark on one line of a task's diff."""

    path: str
    line: PositiveInt
    """In the file, or in the cell."""
    side: Literal["old", "new"] = "new"
    cell: int | None = None
    """A notebook's cell, from 1."""
    quote: str = ""
    """The line's text."""
    text: str


class Comment(Record):
    """An entry in a task's thread."""

    headline = ("at", "author", "kind", "text")

    id: str
    task_id: str
    kind: Literal["comment", "event", "result", "review", "check"] = "comment"
    """An `event` is Timon's own remark. A `check` has the command's output as its text."""
    author: str
    by_agent: bool = False
    text: str
    passed: bool | None = None
    """For a review or a check."""
    lines: list[LineComment] = []
    round: int = 0
    at: datetime


class Thread(Record):
    """All that happened on a task."""

    task: Task
    steps: list[Task]
    """Its attempts, reviews, merges, runs in columns, audits and doc task, oldest first."""
    comments: list[Comment]
    missions: list[Mission]
    dependencies: list[TaskCard]

    def entries(self) -> list[tuple[datetime, str, str]]:
        """Each comment's time, heading and text, for a person. A check that passed is given no text."""
        titles = {step.id: f" ({step.title})" for step in self.steps if step.type != "review"}
        return [(it.at, _heading(it) + titles.get(it.task_id, ""), _text(it)) for it in self.comments]

    def _repr_html_(self) -> str:
        task = self.task
        at = f" at its {task.step} step, round {task.round}" if task.step else ""
        at = f" in the column {task.column}" if task.column else at
        sections = [
            (f"{task.title}: {task.status}{at}", task.blocked_reason or task.waiting_for or ""),
            (f"{task.creator} added the task", task.body),
            *(
                (f"{time.astimezone():%Y-%m-%d %H:%M} {heading}", text)
                for time, heading, text in self.entries()
            ),
        ]
        body = "".join(
            f"<div><strong>{escape(heading)}</strong>"
            f'<p style="white-space:pre-wrap;margin:0 0 .8em 1em">{escape(text)}</p></div>'
            for heading, text in sections
        )
        missions = Records(Mission, self.missions)._repr_html_() if self.missions else ""
        return f"<div {NO_MATH}>{body}</div>{missions}"


def _heading(comment: Comment) -> str:
    if comment.kind == "check":
        return f"The check {'passed' if comment.passed else 'failed'}"
    verdict = "passed the work" if comment.passed else "requested changes"
    did = {"comment": "commented", "result": "finished", "review": verdict}.get(comment.kind, "")
    return f"{comment.author} {did}".strip()


def _text(comment: Comment) -> str:
    def remark(it: LineComment) -> str:
        cell, old = f"cell {it.cell}, " if it.cell else "", "old " if it.side == "old" else ""
        return f"{it.path}, {cell}{old}line {it.line}:\n> {it.quote}\n{it.text}"

    if comment.kind == "check" and comment.passed:
        return ""
    return "\n\n".join(filter(None, [comment.text, *map(remark, comment.lines)]))


class TaskFile(Record):
    name: str
    data: str
    """Base64."""


class Integration(Record):
    """What came of an agent's asking for its work to be merged."""

    merge_sha: str | None = None
    next_step: str
