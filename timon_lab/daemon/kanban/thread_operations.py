"""A task's thread, diff and files."""

import asyncio

from timon_lab.daemon.agents.pictures import InlineBytes
from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.rows import select_missions
from timon_lab.daemon.repos.diffs import MOST_FILES
from timon_lab.daemon.repos.git import listing
from timon_lab.model.diffs import Diff
from timon_lab.model.errors import TimonError
from timon_lab.model.tasks import Comment, Task, TaskFile, Thread

from . import attachments
from .kanban import Kanban
from .steering_operations import Note
from .work import Work
from .workshop import as_refusal

MISSIONS_SHOWN = 200


class ThreadOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._kanban, self._board, self._access = kanban, kanban.board, kanban.access
        self._around = kanban.missions.around

    @operation("task.thread", right="kanban:read", callers="all")
    async def thread(self, caller: Principal, task_id: str) -> Thread:
        """Show all that happened on a task: comments, results, check output, reviews and missions."""
        board = self._board
        task = board.root(self._access.find(caller, task_id))
        family = sorted(board.family(task), key=lambda each: each.created_at)
        [shown, *steps] = [board.whole(each) for each in family]
        earlier = self._access.visible(caller, [board.tasks[key] for key in task.after])
        where, keys = "m.task_id IN (SELECT unnest(?::TEXT[]))", [[each.id for each in family]]
        missions = await self._around.store.read(lambda db: select_missions(db, where, keys, MISSIONS_SHOWN))
        return Thread(
            task=shown,
            steps=steps,
            dependencies=[board.card(each) for each in earlier],
            comments=await board.thread(task),
            missions=sorted(missions, key=lambda each: each.started_at),
        )

    @operation("task.comment", right="kanban:write", writes=True, callers="all")
    async def comment(self, caller: Principal, task_id: str, text: Note) -> Comment:
        """Comment on a task. It reaches the agent at work on it, and `@name` wakes that agent to answer."""
        task = self._board.root(self._access.find(caller, task_id))
        return await self._kanban.mentions.comment(caller, task, text)

    @operation("task.diff", right="kanban:read", callers="all")
    async def diff(self, caller: Principal, task_id: str, *, path: str | None = None) -> Diff:
        """Show what a task or an attempt has committed, or one file of it. Notebooks are shown by cell."""
        task = self._access.find(caller, task_id)
        while task.picked or (task.parent_id and task.type in ("review", "merge", "column", "audit")):
            task = self._board.tasks[task.parent_id or ""]
        with as_refusal("unavailable"):
            diff = await self._kanban.workshop.diff(task)
        if diff is None:
            return Diff(note="The folder has no git history, so its changes are not known.")
        files = [each for each in diff.files if path in (None, each.path)]
        # A longer list is cut, as its note says, and the file may be among the rest.
        if not files and 0 < len(diff.files) < MOST_FILES:
            changed = listing(each.path for each in diff.files)
            raise TimonError("not_found", f"The task has not changed {path!r}. It changed: {changed}.")
        return diff.model_copy(update={"files": files})

    @operation("task.file.put", right="kanban:write", writes=True, aliases=("task attach",))
    async def attach(self, caller: Principal, task_id: str, name: Label, data: InlineBytes) -> Task:
        """Attach a file to a task. Each agent that starts on the task from now on is given it."""
        task = self._access.card(caller, task_id, "change")
        require_steers(caller, task.owner, f"The task {task.label}")
        async with self._kanban.dispatcher.steering(task):
            names = await asyncio.to_thread(attachments.keep, self._around.home, task, {name: data})
            self._board.change(task, attachments=names)
        return self._board.whole(task)

    @operation("task.file.get", right="kanban:read")
    async def file(self, caller: Principal, task_id: str, name: Label) -> TaskFile:
        """Get one of a task's attachments."""
        task = self._with_file(caller, task_id, name)
        found = await asyncio.to_thread(attachments.read, self._around.home, task, name)
        return TaskFile(name=name, data=found.data or "")

    @operation("task.file.rm", right="kanban:write", writes=True)
    async def detach(self, caller: Principal, task_id: str, name: Label) -> Task:
        """Remove one of a task's attachments."""
        task = self._with_file(caller, task_id, name)
        require_steers(caller, task.owner, f"The task {task.label}")
        async with self._kanban.dispatcher.steering(task):
            self._board.change(task, attachments=[each for each in task.attachments if each != name])
            # First, or a crash could leave a name without its file.
            await self._board.commit()
            file = attachments.file_of(self._around.home, task, name)
            await asyncio.to_thread(file.unlink, missing_ok=True)
        return self._board.whole(task)

    def _with_file(self, caller: Principal, task_id: str, name: str) -> Work:
        if name not in (task := self._access.find(caller, task_id)).attachments:
            has = ", ".join(task.attachments) or "none"
            raise TimonError("not_found", f"{task.label} has no attachment {name!r}. It has: {has}.")
        return task
