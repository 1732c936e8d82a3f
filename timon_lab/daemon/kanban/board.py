"""All tasks, in memory. Changes gather, are committed together, and are announced once they are."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.store.database import Connection, Row, insert
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import TaskEvent
from timon_lab.model.tasks import Comment, StepType, Task, TaskCard

from .cards import shown
from .work import UNBLOCKED, Blocked, Work

GATHER_SECONDS = 0.05
RETRY_SECONDS = 2.0
ROWS_AT_ONCE = 200
INHERITED = (
    "project",
    "creator",
    "creator_id",
    "origin_mission",
    "owner",
    "highest_mode",
    "sandboxed",
    "chain",
    "folder",
    "base",
)


class Board:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._store, self._events = agents, agents.store, agents.events
        self.tasks: dict[str, Work] = {}
        self.open: dict[str, Work] = {}
        """The cards that have not ended."""
        self.unreported: dict[str, Work] = {}
        self.dependents: dict[str, set[str]] = {}
        self._steps: dict[str, list[Work]] = {}
        self._changed: set[str] = set()
        self._looks_changed: set[str] = set()
        self._comments: list[Row] = []
        self._committing = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self.stirred = asyncio.Event()
        """Set, and replaced, whenever something may have become possible."""

    async def load(self) -> None:
        rows = await self._store.rows("SELECT data FROM store.tasks")
        tasks = await asyncio.to_thread(lambda: [Work.model_validate_json(row["data"]) for row in rows])
        for task in sorted(tasks, key=lambda each: each.created_at):
            self._enter(task)

    def find(self, task_id: str) -> Work:
        if task := self.tasks.get(task_id.strip().lower()):
            return task
        raise TimonError(
            "not_found", f"There is no task {one_line(task_id, 100)!r}. `timon task list` shows them."
        )

    def root(self, task: Work) -> Work:
        while task.parent_id:
            task = self.tasks[task.parent_id]
        return task

    def steps(self, task: Work) -> list[Work]:
        return self._steps.get(task.id, [])

    def family(self, task: Work) -> Iterator[Work]:
        """The task, then its steps at any depth."""
        yield task
        for step in self.steps(task):
            yield from self.family(step)

    def at_work(self, task: Work) -> Work:
        """The task itself, or the step that it waits for."""
        waited_for = (each for each in self.steps(task) if not each.ended and not each.is_attempt)
        return self.at_work(step) if (step := next(waited_for, None)) else task

    def on_route(self, task: Work) -> Work:
        """The task itself, or its doc task, which has a route and a worktree of its own."""
        return next((each for each in self.steps(task) if each.type == "doc" and not each.ended), task)

    def assignee(self, task: Work) -> Agent | None:
        """A new agent takes over the open tasks of a deleted one that had its name."""
        name = self._agents.name_of(task.assignee_id) or (None if task.ended else task.assignee)
        return self._agents.find(name)

    def assigned_to(self, agent: Agent) -> int:
        return sum(task.assignee == agent.name for task in self.open.values())

    def card(self, task: Work) -> TaskCard:
        return shown(TaskCard, task, self)

    def whole(self, task: Work) -> Task:
        return shown(Task, task, self)

    def add(self, task: Work) -> Work:
        self._enter(task)
        self.change(task)
        return task

    def add_step(self, parent: Work, kind: StepType, title: str, **fields: Any) -> Work:
        inherited = {name: getattr(parent, name) for name in INHERITED}
        times = dict.fromkeys(("created_at", "updated_at", "started_at"), now())
        own = {"id": new_id(), "parent_id": parent.id, "status": "running", "round": parent.round}
        return self.add(Work(type=kind, title=one_line(title, 200), **inherited | times | own | fields))

    def open_step(self, parent: Work, kind: StepType) -> Work | None:
        """Takes up again the step of this kind that has not ended."""
        step = next((each for each in self.steps(parent) if each.type == kind and not each.ended), None)
        if step and step.status != "running":
            self.change(step, status="running", **UNBLOCKED)
        return step

    def change(self, task: Work, **fields: Any) -> None:
        if fields.keys() & {"status", "step", "landed", "title"}:
            self._looks_changed |= self.dependents.get(task.id, set())
        if "after" in fields:
            self._unlink(task)
        for name, value in (fields | {"updated_at": now()}).items():
            setattr(task, name, value)
        if task.members and "status" in fields and not task.landed:
            self._follow_merge(task)
        self._index(task)
        self._changed.add(task.id)
        self._looks_changed.add(self.root(task).id)
        self._commit_soon(GATHER_SECONDS)
        self.stir()

    def end(self, task: Work, status: str, **fields: Any) -> None:
        over = {
            "step": None,
            "column": None,
            "column_place": None,
            "ended_at": now(),
            "open_requests": 0,
            "brief": None,
        }
        self.change(task, status=status, **UNBLOCKED | over | fields)

    def drop(self, step: Work) -> None:
        """Cancels a step, and its own."""
        for each in self.family(step):
            if not each.ended:
                self.end(each, "cancelled")

    def block(self, task: Work, blocked: Blocked) -> None:
        for each in self.family(task):
            if each.status == "running":
                self.change(each, status="blocked", blocked_reason=blocked.reason, hold=blocked.hold)

    def remove(self, task: Work) -> None:
        for key in self.dependents.pop(task.id, ()):
            self.change(self.tasks[key], after=[each for each in self.tasks[key].after if each != task.id])
        self._unlink(task)
        for each in list(self.family(task)):
            for index in (self.tasks, self.open, self.unreported, self._steps):
                index.pop(each.id, None)
            self._changed.add(each.id)
        self._looks_changed.add(task.id)

    def say(
        self, task: Work, text: str, kind: str = "event", author_id: str | None = None, **fields: Any
    ) -> Comment:
        """Adds to the thread of the task's card."""
        fields = {"author": "Timon", "round": task.round, "by_agent": author_id is not None} | fields
        comment = Comment(id=new_id(), task_id=task.id, kind=kind, text=text, at=now(), **fields)
        root = self.root(task)
        self._comments.append({"task_id": root.id, "author_id": author_id, "data": comment.model_dump_json()})
        self.change(root, comments=root.comments + (kind == "comment"))
        return comment

    async def thread(self, root: Work) -> list[Comment]:
        await self.commit()
        comments = []
        for row in await self._store.rows("FROM store.task_comments WHERE task_id = ?", [root.id]):
            comment = Comment.model_validate_json(row["data"])
            comment.author = self._agents.name_of(row["author_id"]) or comment.author
            comments.append(comment)
        return sorted(comments, key=lambda each: each.at)

    def follow_renames(self) -> None:
        for task in self.tasks.values():
            names = {"assignee": task.assignee_id, "creator": task.creator_id}
            for field, agent_id in names.items():
                if agent_id and (name := self._agents.name_of(agent_id)) and name != getattr(task, field):
                    self.change(task, **{field: name})
            for stage, agent_id in task.column_agent_ids.items():
                if (name := self._agents.name_of(agent_id)) and name != task.column_agents[stage]:
                    self.change(task, column_agents=task.column_agents | {stage: name})

    def stir(self) -> None:
        self.stirred.set()
        self.stirred = asyncio.Event()

    async def until(self, holds: Callable[[], object]) -> None:
        while not holds():
            await self.stirred.wait()

    async def commit(self) -> None:
        """Returns once every change so far is on disk. What fails stays pending and is tried again."""
        if self._changed or self._committing.locked():
            await asyncio.shield(in_background(self._commit()))

    def _follow_merge(self, merge: Work) -> None:
        """A group's tasks are held up for as long as its merge is."""
        reason = {
            "blocked": f"Its group's merge, {merge.label}, is blocked: {merge.blocked_reason}",
            "backlog": f"Its group's merge, {merge.label}, is in the backlog.",
            "cancelled": "Its group's merge was cancelled. Retry it to have the group merged, or cancel it.",
        }.get(merge.status)
        state = {"status": "blocked" if reason else "running", "blocked_reason": reason}
        for key in merge.members:
            self.change(self.tasks[key], **state, merged_by=None if merge.ended else merge.id)

    def _enter(self, task: Work) -> None:
        self.tasks[task.id] = task
        if task.parent_id:
            self._steps.setdefault(task.parent_id, []).append(task)
        self._index(task)

    def _index(self, task: Work) -> None:
        is_open = not task.ended and task.parent_id is None
        for index, belongs in ((self.open, is_open), (self.unreported, task.unreported)):
            if belongs:
                index[task.id] = task
            else:
                index.pop(task.id, None)
        for each in task.after:
            self.dependents.setdefault(each, set()).add(task.id)

    def _unlink(self, task: Work) -> None:
        for each in task.after:
            self.dependents.get(each, set()).discard(task.id)

    def _commit_soon(self, delay: float) -> None:
        async def quietly() -> None:
            with suppress(TimonError):
                await self._commit()

        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(delay, lambda: in_background(quietly()))

    async def _commit(self) -> None:
        async with self._committing:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            changed, looks, comments = self._changed, self._looks_changed, self._comments
            self._changed, self._looks_changed, self._comments = set(), set(), []
            rows = [[key, self.tasks[key].model_dump_json()] for key in changed if key in self.tasks]
            gone = [key for key in changed if key not in self.tasks]
            cards = {key: self.card(task) if (task := self.tasks.get(key)) else None for key in looks}
            try:
                if changed:
                    await self._store.write(lambda connection: _write(connection, rows, comments, gone))
            except TimonError:
                self._changed |= changed
                self._looks_changed |= looks
                self._comments[:0] = comments
                self._commit_soon(RETRY_SECONDS)
                raise
            for key, card in cards.items():
                self._events.publish(TaskEvent(task_id=key, task=card))


def _write(connection: Connection, rows: list[list[str]], comments: list[Row], gone: list[str]) -> None:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        slots = ", ".join(["(?, ?)"] * len(some))
        connection.execute(f"INSERT OR REPLACE INTO store.tasks VALUES {slots}", [*chain(*some)])
    insert(connection, "task_comments", comments)
    for key in gone:
        connection.execute("DELETE FROM store.tasks WHERE id = ?", [key])
        connection.execute("DELETE FROM store.task_comments WHERE task_id = ?", [key])
