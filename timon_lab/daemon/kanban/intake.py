"""Making a task of what was asked for, or refusing it before anything is saved."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.names import require_label
from timon_lab.daemon.agents.stages import require_valid_for
from timon_lab.daemon.core.arguments import FileText, Label
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Project
from timon_lab.model.tasks import Flow, Picker, TaskType

from .access import Access
from .attempts import contender
from .board import Board
from .columns import Columns
from .dependencies import require_no_cycle
from .pipeline import is_supervised
from .recaps import Recaps
from .work import Work

OPEN_TASKS = 10_000
ATTEMPTS = 5
Body = Annotated[FileText, Field(max_length=100_000)]
Priority = Annotated[int, Field(ge=-1000, le=1000)]
TaskIds = Annotated[list[str], Field(max_length=100)]


class Draft(BaseModel):
    title: Label
    body: Body = ""
    project: Label | None = None
    type: TaskType = "code"
    flow: Flow | None = None
    group: Label | None = None
    assignee: Label | None = None
    priority: Priority = 0
    after: TaskIds = []
    start_at: datetime | None = None
    attempts: list[str] = []
    picker: Picker = "reviewer"
    backlog: bool = False
    column: Label | None = None
    column_agents: dict[Label, Label] = {}


def plain_text(text: str) -> str:
    return masker.text(text.removeprefix("\ufeff").replace("\r\n", "\n").strip())


def checked_title(title: str) -> str:
    if not (line := " ".join(plain_text(title).split())) or not line.isprintable():
        raise TimonError("invalid", "Give the task a title: one line of text that says what to do.")
    return line


def in_utc(moment: datetime) -> datetime:
    """One without an offset is local time."""
    try:
        return moment.astimezone(UTC)
    except (OverflowError, ValueError):
        raise TimonError(
            "invalid", f"{moment} is out of range. Give a time such as 2027-03-01T09:30."
        ) from None


class Intake:
    def __init__(
        self, agents: Agents, board: Board, access: Access, recaps: Recaps, columns: Columns
    ) -> None:
        self._columns = columns
        self._agents, self._board, self._access, self._recaps = agents, board, access, recaps

    def prepare(self, caller: Principal, draft: Draft, pending: Mapping[str, Work] = {}) -> Work:
        """Saves nothing. `pending` are tasks prepared with it, on which it may depend."""
        if len(self._board.open) + len(pending) >= OPEN_TASKS:
            raise TimonError("quota", f"{OPEN_TASKS:,} tasks are open already. Cancel some, or let them end.")
        assignee = self._agents.named(draft.assignee.strip()) if draft.assignee else None
        project = self._project(caller, draft, assignee.project if assignee else None)
        flow = draft.flow or ("code-group" if draft.group else "full")
        self._require_fitting(draft, flow, project)
        task = Work(
            **draft.model_dump(include={"type", "priority", "attempts", "picker"}),
            id=new_id(),
            title=checked_title(draft.title),
            body=plain_text(draft.body),
            project=project.name if project else None,
            flow=flow,
            group=require_label("group", draft.group).lower() if draft.group else None,
            status="backlog" if draft.backlog else "ready",
            assignee=assignee.name if assignee else None,
            assignee_id=assignee.id if assignee else None,
            start_at=draft.start_at and in_utc(draft.start_at),
            creator=caller.name,
            creator_id=caller.agent_id,
            origin_mission=caller.mission_id,
            highest_mode=self._agents.mode_of(caller) if caller.kind == "agent" else None,
            sandboxed=self._agents.is_sandboxed(caller),
            chain=self._agents.chain_of(caller),
            owner=caller.account,
            created_at=now(),
            updated_at=now(),
        )
        task.after = self.dependencies(caller, task, draft.after, pending)
        for each in [self._contender(task, spec) for spec in task.attempts] or [{}]:
            self._access.require_may_add(caller, contending := task.model_copy(update=each))
            if agent := self._board.assignee(contending):
                require_valid_for(agent, task.stage)
        task = task.model_copy(update=self.column_agents(caller, task, draft.column_agents))
        if draft.column:
            column = self._columns.named(task.project, draft.column)
            self._columns.require_may_enter(task, column)
            self._access.require_may_start(caller, task, self._columns.agent_for(task, column), column.stage)
            task.column = column.stage
        return task

    def column_agents(
        self, caller: Principal, task: Work, names: Mapping[str, str]
    ) -> dict[str, dict[str, str]]:
        """The task's fields once it has these."""
        for label, name in names.items():
            column = self._columns.named(task.project, label)
            if name.strip():
                self._access.require_may_start(caller, task, self._agents.named(name.strip()), column.stage)
            # Or it could put itself in the place of the one that is to judge its work.
            if present := self._columns.agent_for(task, column):
                self._agents.require_orchestrates(caller, present, "take a column from")
        return self._columns.choices(task, names)

    def admit(self, task: Work) -> Work:
        """The caller commits the board."""
        task.batch_id = task.batch_id or self._recaps.batch_for(task)
        contenders = [self._contender(task, spec) for spec in task.attempts]
        self._board.add(task)
        if column := self._columns.holding(task):
            self._columns.enter(task, column)
        for number, fields in enumerate(contenders, 1):
            self._board.add_step(
                task, "code", f"Attempt {number}", status="backlog", started_at=None, **fields
            )
        return task

    def dependencies(
        self, caller: Principal, task: Work, after: Sequence[str], pending: Mapping[str, Work] = {}
    ) -> list[str]:
        found = (pending.get(key) or self._board.root(self._access.find(caller, key)) for key in after if key)
        keys = list(dict.fromkeys(each.id for each in found))
        # Nothing waits for a new task, unless it joins a group.
        if keys and (task.id in self._board.tasks or task.in_group):
            require_no_cycle(
                task.model_copy(update={"after": keys}), ChainMap(dict(pending), self._board.tasks)
            )
        return keys

    def _project(self, caller: Principal, draft: Draft, assignees: str | None) -> Project | None:
        projects = self._agents.projects
        if draft.project:
            return projects.named(draft.project)
        own = self._agents.with_id(caller.agent_id).project if caller.kind == "agent" else None
        if project := projects.find(assignees) or projects.find(own):
            return project
        if draft.type == "todo" or (draft.assignee and draft.type in ("research", "review")):
            return None
        if len(known := projects.all()) == 1:
            return known[0]
        names = ", ".join(each.name for each in known[:10])
        fix = f"Name one: {names}." if known else "`timon project create NAME --folder DIR` makes one."
        raise TimonError("invalid", f"A {draft.type} task needs a project. {fix}")

    def _require_fitting(self, draft: Draft, flow: Flow, project: Project | None) -> None:
        supervised = project and is_supervised(project)
        faults = {
            f"Only a code task has a flow, a group or attempts, and this is a {draft.type} task.": (
                draft.type != "code" and (flow != "full" or draft.group or draft.attempts)
            ),
            "A task starts in the backlog or in a `column`. Drop one of the two.": draft.backlog
            and draft.column,
            "A to-do is for a person, and takes no assignee.": draft.type == "todo" and draft.assignee,
            "The flow code-group needs a `group`. Name one.": flow == "code-group" and not draft.group,
            f"A `group` goes with the flow code-group, not {flow}.": draft.group and flow != "code-group",
            "Attempts go with the flow full. Drop one or the other.": draft.attempts and flow != "full",
            f"Give 2 to {ATTEMPTS} attempts, each as AGENT, AGENT:MODEL or :MODEL.": (
                draft.attempts and not 2 <= len(draft.attempts) <= ATTEMPTS
            ),
            "In this project a person approves each merge, so a coder cannot merge by itself. "
            "Use the flow full.": flow == "code-self" and supervised,
        }
        if fault := next((message for message, holds in faults.items() if holds), None):
            raise TimonError("invalid", fault)

    def _contender(self, task: Work, spec: str) -> dict[str, Any]:
        name, model = contender(spec)
        agent = self._agents.named(name) if name else self._board.assignee(task)
        return {"model": model} | ({"assignee": agent.name, "assignee_id": agent.id} if agent else {})
