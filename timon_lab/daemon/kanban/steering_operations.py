import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import Column
from timon_lab.model.tasks import LineComment, Task, TaskStatus

from .intake import plain_text
from .kanban import Kanban
from .mentions import COMMENT_CHARACTERS
from .work import Work

Note = Annotated[str, Field(max_length=COMMENT_CHARACTERS)]
Lines = Annotated[list[LineComment], Field(max_length=100)]
OPEN_TO_AGENTS = {
    "update": "change",
    "move": "move",
    "retry": "retry",
    "assign": "assign",
    "cancel": "cancel",
}


class SteeringOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._kanban, self._board, self._access = kanban, kanban.board, kanban.access
        self._steering, self._around = kanban.steering, kanban.missions.around
        for name, doing in OPEN_TO_AGENTS.items():
            kanban.missions.prechecks[f"task.{name}"] = partial(self._precheck, doing)

    @operation("task.move", right="kanban:write", writes=True, callers="all")
    async def move(
        self,
        caller: Principal,
        task_id: str,
        status: TaskStatus | None = None,
        *,
        column: Label | None = None,
        agent: Label | None = None,
    ) -> Task:
        """Move a task to the built-in column of a `status`, or to a `column` that its project has added.

        A running task that goes to the backlog is stopped, and keeps its work. Only a to-do is moved to
        running or done by hand. In a column that runs an agent, `agent` takes the place of the column's own.
        """
        if (status is None) == (column is None) or (agent and column is None):
            raise TimonError("invalid", "Give either a status, or a `column` with perhaps its `agent`.")
        async with self._steered(caller, task_id, "move") as task:
            if status:
                await self._steering.move(caller, task, status)
            else:
                await self._steering.enter(task, self._column(caller, task, column or "", agent), agent)
        return self._board.whole(task)

    @operation("task.retry", right="kanban:write", writes=True, callers="all")
    async def retry(self, caller: Principal, task_id: str, *, note: Note | None = None) -> Task:
        """Take up a blocked task at the step where it stopped. Its agent is given the `note`.

        One that has used up its rounds gets one more.
        """
        async with self._steered(caller, task_id, "retry") as task:
            self._steering.retry(caller, task, plain_text(note or ""))
        return self._board.whole(task)

    @operation("task.assign", right="kanban:write", writes=True, callers="all", aliases=("task reassign",))
    async def assign(
        self, caller: Principal, task_id: str, agent: Label, *, note: Note | None = None
    ) -> Task:
        """Give the step that a task is at to another agent, which goes on from the work so far."""
        async with self._steered(caller, task_id, "assign") as task:
            self._require_may_assign(caller, task, agent)
            await self._steering.assign(
                caller, task, self._around.agents.named(agent), plain_text(note or "")
            )
        return self._board.whole(task)

    @operation("task.cancel", right="kanban:write", writes=True, callers="all")
    async def cancel(self, caller: Principal, task_id: str) -> Task:
        """Stop a task for good. A worktree that holds unmerged work is kept."""
        async with self._steered(caller, task_id, "cancel") as task:
            await self._steering.cancel(caller, task)
        return self._board.whole(task)

    @operation("task.approve", right="kanban:write", writes=True)
    async def approve(self, caller: Principal, task_id: str) -> Task:
        """Let a blocked task's work be merged as it is, whatever its review said.

        If it was the project's check that failed, the check is not run again. Automatic columns that have not
        seen the work still do. In a column of the project's, it only lets the task move on.
        """
        async with self._steered(caller, task_id, "approve") as task:
            await self._steering.approve(caller, task)
        return self._board.whole(task)

    @operation("task.request_changes", right="kanban:write", writes=True)
    async def request_changes(
        self, caller: Principal, task_id: str, note: Note = "", *, lines: Lines | None = None
    ) -> Task:
        """Send a task back to its coder before it is merged, with a note or remarks on `lines`."""
        remarks = [each for each in lines or () if each.text.strip()]
        if not note.strip() and not remarks:
            raise TimonError("invalid", "Say what should change, in a note or on a line of the diff.")
        if sum(len(each.text + each.quote + each.path) for each in remarks) > 5 * COMMENT_CHARACTERS:
            raise TimonError("quota", "Line comments have 100,000 characters at most together. Send fewer.")
        async with self._steered(caller, task_id, "review") as task:
            await self._steering.request_changes(caller, task, plain_text(note), remarks)
        return self._board.whole(task)

    @operation("task.choose", right="kanban:write", writes=True)
    async def choose(self, caller: Principal, task_id: str, attempt_id: str) -> Task:
        """Pick the attempt that goes on to review. The others are stopped, and keep their worktrees."""
        async with self._steered(caller, task_id, "pick for") as task:
            await self._steering.pick(caller, task, attempt_id)
        return self._board.whole(task)

    @operation("task.discard", right="kanban:write", writes=True)
    async def discard(self, caller: Principal, task_id: str) -> Task:
        """Remove the worktrees and branches that an ended task has kept. What they held goes to the trash."""
        async with self._steered(caller, task_id, "discard") as task:
            require_steers(caller, task.owner, f"The task {task.label}")
            self._steering.require(task, "discard")
            await self._kanban.dispatcher.halt(task)
            await self._steering.clear(task, force=True)
        return self._board.whole(task)

    @operation("task.delete", right="kanban:write", writes=True)
    async def delete(self, caller: Principal, task_id: str) -> None:
        """Remove an ended task from the board and from history. Its missions stay."""
        async with self._steered(caller, task_id, "delete") as task:
            require_steers(caller, task.owner, f"The task {task.label}")
            self._steering.require(task, "delete")
            behind = (self._board.tasks[key] for key in self._board.dependents.get(task.id, ()))
            merges = (each for each in self._board.open.values() if task.id in each.members)
            if needs := next((each for each in (*behind, *merges) if not each.ended), None):
                raise TimonError("conflict", f"{needs.label} depends on it. Drop that dependency first.")
            self._board.remove(task)
        await asyncio.to_thread(shutil.rmtree, self._around.home.task(task.id), ignore_errors=True)

    @asynccontextmanager
    async def _steered(self, caller: Principal, task_id: str, doing: str) -> AsyncIterator[Work]:
        async with self._kanban.dispatcher.steering(self._access.card(caller, task_id, doing)):
            if (task := self._access.card(caller, task_id, doing)).merged_by:
                merge = self._board.tasks[task.merged_by]
                raise TimonError("conflict", f"It goes with its group's merge. Steer {merge.label} instead.")
            yield task
            self._steering.cap(caller, task)

    def _precheck(self, doing: str, caller: Principal, given: dict[str, Any]) -> None:
        task = self._access.card(caller, given["task_id"], doing)
        if given.get("column"):
            self._column(caller, task, given["column"], given.get("agent"))
        elif given.get("agent"):
            self._require_may_assign(caller, task, given["agent"])

    def _require_may_assign(self, caller: Principal, task: Work, name: str) -> None:
        self._access.require_may_start(caller, task, self._around.agents.named(name))
        if (column := self._kanban.columns.holding(task)) and column.runs_agent:
            self._column(caller, task, column.name, name)

    def _column(self, caller: Principal, task: Work, name: str, agent: str | None) -> Column:
        columns = self._kanban.columns
        column = columns.named(task.project, name)
        if agent:
            self._kanban.intake.column_agents(caller, task, {name: agent})
        else:
            self._access.require_may_start(caller, task, columns.agent_for(task, column), column.stage)
        return column
