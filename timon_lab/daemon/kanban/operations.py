"""Adding tasks, and following them."""

import asyncio
from contextlib import nullcontext, suppress
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.agents.stages import slug
from timon_lab.daemon.core.arguments import Label, Seconds
from timon_lab.daemon.core.operations import Brief, operation
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.delegation import Delegation
from timon_lab.model.errors import TimonError
from timon_lab.model.tasks import RESTING, Flow, Picker, Task, TaskCard, TaskFile, TaskStatus, TaskType

from . import attachments
from .intake import Body, Draft, Priority, TaskIds, checked_title, in_utc, plain_text
from .kanban import Kanban
from .work import Work

ADD_TOOL = Brief(
    "Put a task on a project's board, for an agent that you orchestrate. A code task is coded, reviewed and "
    "merged. `after` lists the IDs that it waits for. For several tasks, propose them with ask_plan.",
    ("title", "body", "project", "type", "assignee", "after"),
)


def _draft(arguments: dict[str, Any]) -> Draft:
    return Draft(
        **{name: it for name, it in arguments.items() if name in Draft.model_fields and it is not None}
    )


class TaskOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._kanban, self._board, self._access = kanban, kanban.board, kanban.access
        self._around, self._delegation = kanban.missions.around, Delegation(kanban.missions)
        kanban.missions.prechecks["task.add"] = lambda caller, given: kanban.intake.prepare(
            caller, _draft(given)
        )

    @operation("task.add", right="kanban:write", writes=True, callers="all", featured=True, brief=ADD_TOOL)
    async def add(
        self,
        caller: Principal,
        title: Label,
        *,
        body: Body | None = None,
        project: Label | None = None,
        type: TaskType = "code",
        flow: Flow | None = None,
        group: Label | None = None,
        assignee: Label | None = None,
        priority: Priority = 0,
        after: TaskIds | None = None,
        start_at: datetime | None = None,
        attempts: list[str] | None = None,
        picker: Picker = "reviewer",
        backlog: bool = False,
        column: Label | None = None,
        column_agents: dict[str, str] | None = None,
        attachments: list[TaskFile] | None = None,
    ) -> Task:
        """Add a task. Unless it is in the backlog, it starts once those that it comes `after` are merged.

        It goes to its `assignee`, or to the project's holder of the role. The flow `full` is code, review
        and merge; in `code-self` the coder merges; the tasks of a `group` are merged together. With
        `attempts`, each given as AGENT, AGENT:MODEL or :MODEL, several try it and the `picker` chooses.
        A higher `priority` starts first. An agent adds tasks only for those it orchestrates.
        It can start in a `column` of its project's, and `column_agents` names its own agent for any column.
        """
        draft, intake = _draft(locals()), self._kanban.intake
        task = intake.prepare(caller, draft)
        if attachments:
            task.attachments = await self._keep(task, attachments)
            task.after = intake.dependencies(caller, task, task.after)
        shown = self._board.whole(intake.admit(task))
        await self._board.commit()
        return shown

    @operation("task.update", right="kanban:write", writes=True, callers="all")
    async def update(
        self,
        caller: Principal,
        task_id: str,
        *,
        title: Label | None = None,
        body: Body | None = None,
        priority: Priority | None = None,
        after: TaskIds | None = None,
        start_at: datetime | None = None,
        start_now: bool = False,
        column_agents: dict[str, str] | None = None,
    ) -> Task:
        """Change what is given of a task. `start_now` drops its start time.

        An agent that is at work on it reads a new body only in its next round. Comment to tell it now.
        `column_agents` names its own agent for a column's next run; an empty name goes back to the column's.
        """
        task, changes = self._access.card(caller, task_id, "change"), dict[str, Any]()
        if title not in (None, task.title) or body not in (None, task.body):
            # Its agents work with its owner's rights, on the owner's words.
            require_steers(caller, task.owner, f"The text of {task.label}")
        if task.step and (after is not None or start_at):
            raise TimonError("conflict", f"{task.label} has started, so it can no longer wait for anything.")
        if after is not None:
            changes["after"] = self._kanban.intake.dependencies(caller, task, after)
        if start_at or start_now:
            changes["start_at"] = None if start_now else start_at and in_utc(start_at)
        changes |= self._kanban.intake.column_agents(caller, task, column_agents or {})
        changes |= {} if title is None else {"title": checked_title(title)}
        changes |= {} if body is None else {"body": plain_text(body)}
        self._board.change(task, **changes, priority=task.priority if priority is None else priority)
        self._kanban.steering.cap(caller, task)
        return await self.get(caller, task.id)

    @operation("task.get", right="kanban:read", callers="all")
    async def get(self, caller: Principal, task_id: str) -> Task:
        """Show a task. A code task is done when its whole pipeline is."""
        shown = self._board.whole(self._access.find(caller, task_id))
        await self._board.commit()
        return shown

    @operation("task.list", right="kanban:read", callers="all")
    async def list_all(
        self,
        caller: Principal,
        *,
        project: Label | None = None,
        status: TaskStatus | None = None,
        agent: Label | None = None,
        search: Label | None = None,
        column: Label | None = None,
        steps: bool = False,
        limit: Annotated[int, Field(ge=1, le=20_000)] = 200,
    ) -> list[TaskCard]:
        """List tasks: the open ones by priority and age, then the ended ones, the latest first.

        `search` finds a phrase in titles, bodies and IDs, in any letter case. With `steps`, the attempts,
        reviews, merges and doc tasks under them are listed too.
        """
        board, phrase = self._board, (search or "").strip().casefold()
        key = project and project.strip().lower()
        if key and not any(each.project_key == key for each in board.tasks.values()):
            self._around.agents.projects.named(key)
        if key and column:
            self._kanban.columns.named(key, column)
        name = agent and self._around.agents.named(agent).name

        def wanted(task: Work) -> bool:
            return (
                (steps or task.parent_id is None)
                and (not key or task.project_key == key)
                and status in (None, task.status)
                and (not column or self._is_in(task, column))
                and (not name or name in (task.assignee, board.at_work(task).assignee))
                and (not phrase or phrase in f"{task.id}\n{task.title}\n{task.body}".casefold())
            )

        def place(task: Work) -> tuple[bool, float, datetime]:
            return (
                task.ended,
                -task.ended_at.timestamp() if task.ended_at else -task.priority,
                task.created_at,
            )

        found = sorted(self._access.visible(caller, list(filter(wanted, board.tasks.values()))), key=place)
        cards = [board.card(task) for task in found[:limit]]
        await board.commit()
        return cards

    @operation("task.wait", right="kanban:read", callers="all")
    async def wait(self, caller: Principal, task_id: str, *, timeout: Seconds = 45) -> Task:
        """Wait until a task is done, blocked or cancelled, or the timeout passes, and return it as it is."""
        task, own = self._access.find(caller, task_id), self._access.mission_task(caller)
        with self._kanban.dispatcher.lending_place(own) if own else nullcontext():
            async with self._delegation.waiting(caller, timeout) as seconds:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._board.until(lambda: task.status in RESTING)
        return await self.get(caller, task.id)

    def _is_in(self, task: Work, name: str) -> bool:
        column = task.column and self._kanban.columns.holding(task)
        return bool(column and slug(name) in (column.stage, slug(column.name)))

    async def _keep(self, task: Work, files: list[TaskFile]) -> list[str]:
        contents = {each.name: each.data for each in files}
        if len(contents) < len(files):
            raise TimonError("invalid", "Two attachments have the same name. Rename one.")
        return await asyncio.to_thread(attachments.keep, self._around.home, task, contents)
