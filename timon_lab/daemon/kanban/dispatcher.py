"""Starts each task when it may start. It looks only when something has changed, or a start time has come."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.modes import lowest
from timon_lab.daemon.core.ownership import steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.waiting import set_within
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.repos.git import GitError
from timon_lab.model.errors import TimonError

from .board import Board
from .briefs import for_group
from .dependencies import groups_to_merge, unmet
from .duties import Duties
from .merging import Merging
from .recaps import Recaps
from .staffing import Staffing
from .steps import Steps
from .work import UNBLOCKED, Blocked, Work
from .workshop import has_git

log = logging.getLogger(__name__)

# Neither the user's checkout nor a pull request sends an event.
LOOK_SECONDS = {"checkout": (0.5, 10.0), "pull_request": (5.0, 120.0)}
# A laptop's sleep stops the timers, but not the clock.
LONGEST_WAIT = 60.0
GROUP_FIELDS = {"project", "group", "folder", "base", "batch_id", "owner", "priority"}


class Dispatcher:
    def __init__(
        self,
        around: Surroundings,
        board: Board,
        staffing: Staffing,
        duties: Duties,
        steps: Steps,
        merging: Merging,
        recaps: Recaps,
    ) -> None:
        self._around, self._board, self._staffing, self._duties = around, board, staffing, duties
        self._steps, self._merging, self._recaps = steps, merging, recaps
        self.drivers: dict[str, asyncio.Future[None]] = {}
        self._watchers: dict[str, asyncio.Future[None]] = {}
        self._steered: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._waiting: Counter[str] = Counter()
        self._loop: asyncio.Future[None] | None = None
        self._next_start: float | None = None
        """Seconds from the last look until a task's start time."""

    @property
    def has_work_ahead(self) -> bool:
        """A task will go on later, with no one having to say so."""
        return self._next_start is not None or bool(self._watchers)

    def start(self) -> None:
        self._loop = in_background(self._run())

    async def close(self) -> None:
        running: list[asyncio.Future[Any]] = [*self.drivers.values(), *self._watchers.values()]
        running += [*self._merging.integrations.values(), *filter(None, [self._loop])]
        for each in running:
            each.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    @asynccontextmanager
    async def steering(self, task: Work) -> AsyncIterator[None]:
        """Nothing starts the task, and no one else steers it, until its changes are committed."""
        async with self._steered.setdefault(task.id, asyncio.Lock()):
            try:
                yield
            finally:
                self._board.stir()
        await self._board.commit()

    async def halt(self, task: Work) -> None:
        """Ends its step and its missions. It may have got further meanwhile, even to its end.

        If it is left as running, it is taken up again after the steering.
        """
        if driver := self.drivers.get(task.id):
            driver.cancel()
            await asyncio.wait([driver])
        await self._merging.await_integration(task, cancel=True)
        for each in self._board.family(task):
            if not each.ended:
                self._duties.close(each)
                self._board.change(each, brief=None)
        await self._duties.settle(task)
        # What an auditor was judging may now change.
        for each in [each for each in self._board.family(task) if each.type == "audit"]:
            self._board.drop(each)
        for each in [each for each in self._board.family(task) if each.worktree]:
            with suppress(GitError, Blocked):
                await self._steps.take_stock(each)

    async def stop_all(self, caller: Principal, agent_id: str | None, project: str | None) -> None:
        def chosen(task: Work) -> bool:
            agents = (self._staffing.intended(each) for each in self._board.family(task) if not each.ended)
            its_agent = agent_id is None or any(agent and agent.id == agent_id for agent in agents)
            return (
                task.type != "todo"
                and its_agent
                and steers(caller, task.owner)
                and (project or task.project_key).lower() == task.project_key
            )

        tasks = [task for task in self._board.open.values() if chosen(task)]
        for task in (each for each in tasks if each.status == "ready"):
            self._board.say(task, "Everything was stopped, so it went to the backlog.")
            self._board.change(task, status="backlog")
        stopped = "Everything was stopped. The work is kept. Retry to go on."
        for task in (each for each in tasks if each.hold in LOOK_SECONDS):
            self._board.change(task, hold=None, blocked_reason=stopped)
        running = [each for each in tasks if each.status == "running" and not each.parked]
        await self._halt_all(running, stopped)

    async def _halt_all(self, tasks: list[Work], reason: str) -> None:
        async def block(task: Work) -> None:
            async with self.steering(task):
                await self.halt(task)
                if task.status == "running":
                    self._board.block(task, Blocked(reason))
                    self._board.say(task, reason)

        await asyncio.gather(*map(block, tasks), self._board.commit())

    @contextmanager
    def lending_place(self, task: Work) -> Iterator[None]:
        """While its agent waits for other tasks."""
        self._waiting[task.id] += 1
        self._board.stir()
        try:
            yield
        finally:
            self._waiting -= Counter([task.id])

    async def _run(self) -> None:
        while True:
            try:
                self._look()
                delay = self._recaps.look(self.drivers.keys())
            except Exception:
                log.exception("The tasks could not be dispatched")
                delay = LONGEST_WAIT
            waits = [min(each, LONGEST_WAIT) for each in (self._next_start, delay) if each is not None]
            await set_within(min(waits, default=None), self._board.stirred)

    def _look(self) -> None:
        board, moment = self._board, now()
        for members in groups_to_merge(board.open.values()):
            self._add_merge(members)
        ready, later = [], []
        for task in list(board.open.values()):
            lock = self._steered.get(task.id)
            if task.type == "todo" or task.id in self.drivers or (lock and lock.locked()):
                continue
            if task.status == "running" and not task.parked:
                self._drive(task)
            elif task.hold in LOOK_SECONDS and task.id not in self._watchers:
                self._watchers[task.id] = in_background(self._watch(task))
            elif task.status == "ready" and task.start_at and task.start_at > moment:
                later.append((task.start_at - moment).total_seconds())
            elif task.status == "ready" and (task.step or not unmet(task, board.tasks)):
                ready.append(task)
        self._next_start = min(later, default=None)
        self._start_some(sorted(ready, key=lambda each: (-each.priority, each.created_at)))

    def _start_some(self, ready: list[Work]) -> None:
        projects, staffing = self._around.agents.projects, self._staffing

        @cache
        def bare_folder(project: str) -> str | None:
            return folder if (folder := projects.folder_of(project)) and not has_git(folder) else None

        driven = [self._board.tasks[key] for key in self.drivers]
        folders = {bare_folder(each.project_key) for each in driven} - {None}
        load = Counter(each.project_key for each in driven if each.id not in self._waiting)
        preparing = (staffing.intended(each) for each in driven if each.step in (None, "prepare"))
        starting = Counter(agent.id for agent in preparing if agent)
        for task in ready:
            if load.total() >= self._around.places.limits.concurrent_missions:
                return
            project, folder = projects.find(task.project), bare_folder(task.project_key)
            if folder in folders or (project and load[task.project_key] >= project.concurrent_tasks):
                continue
            if (agent := None if task.step or task.column else staffing.intended(task)) is not None:
                if not self._duties.has_room(agent, starting[agent.id]):
                    continue
                starting[agent.id] += 1
            load[task.project_key] += 1
            folders |= {folder} - {None}
            self._board.change(task, status="running", **UNBLOCKED)
            self._drive(task)

    def _drive(self, task: Work) -> None:
        async def drive() -> None:
            try:
                await self._steps.drive(task)
            except Blocked as blocked:
                self._recaps.blocked(task, blocked)
            else:
                if task.ended:
                    self._recaps.done(task)
                elif task.rests_in_column:
                    self._recaps.rests(task)

        def ended(_: object) -> None:
            del self.drivers[task.id]
            self._board.stir()

        self.drivers[task.id] = in_background(drive())
        self.drivers[task.id].add_done_callback(ended)

    async def _watch(self, task: Work) -> None:
        hold, (delay, longest) = task.hold, LOOK_SECONDS[task.hold or ""]
        try:
            while True:
                await asyncio.sleep(delay)
                if task.hold != hold:
                    return
                with suppress(GitError, Blocked, TimonError, OSError):
                    if await self._merging.may_go_on(self._board.on_route(task)) and task.hold == hold:
                        self._board.change(task, status="ready", **UNBLOCKED)
                        return
                delay = min(delay * 1.5, longest)
        finally:
            del self._watchers[task.id]
            self._board.stir()

    def _add_merge(self, members: list[Work]) -> None:
        first = members[0]
        merge = self._board.add(
            Work(
                **first.model_dump(include=GROUP_FIELDS),
                id=new_id(),
                type="merge",
                title=f"Group {first.group}",
                body=for_group(members),
                members=[each.id for each in members],
                creator="Timon",
                highest_mode=lowest(each.highest_mode for each in members),
                chain=max(each.chain for each in members),
                created_at=now(),
                updated_at=now(),
            )
        )
        for member in members:
            self._board.change(member, merged_by=merge.id)
