"""One task tried by several agents or models, of whose attempts one goes on."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from timon_lab.model.diffs import Diff
from timon_lab.model.errors import TimonError

from . import briefs
from .board import Board
from .duties import Site
from .pipeline import Outcome
from .stages import Stages
from .work import ROUNDS, UNBLOCKED, Blocked, Ending, Work
from .workshop import Workshop

ADOPTED = (
    "bases",
    "assignee",
    "assignee_id",
    "model",
    "mission_id",
    "told_at",
    "branch",
    "worktree",
    "upstream",
)


def contender(spec: str) -> tuple[str | None, str | None]:
    """The agent and the model of `AGENT`, `AGENT:MODEL` or `:MODEL`. A model's name may hold colons."""
    agent, _, model = spec.partition(":")
    return agent.strip() or None, model.strip() or None


class Attempts:
    def __init__(
        self, board: Board, stages: Stages, workshop: Workshop, drive: Callable[[Work], Awaitable[None]]
    ) -> None:
        self._board, self._stages, self._workshop, self._drive = board, stages, workshop, drive

    def of(self, task: Work) -> list[Work]:
        return [each for each in self._board.steps(task) if each.is_attempt]

    def find(self, task: Work, attempt_id: str) -> Work:
        """One that has stopped, and has a worktree to go on in."""
        stopped = [it for it in self.of(task) if it.status in ("done", "blocked") and it.step != "prepare"]
        if found := next((each for each in stopped if each.id == attempt_id.strip().lower()), None):
            return found
        ids = ", ".join(each.id for each in stopped) or "none yet"
        raise TimonError(
            "invalid", f"{attempt_id!r} is not a finished attempt of this task. Those are: {ids}."
        )

    async def run(self, task: Work) -> Outcome:
        await self._workshop.locate(task)
        if not task.in_git:
            raise Blocked(
                f"Attempts need a worktree each, and {task.folder} has no git. Run `git init` there."
            )

        async def attempt(each: Work) -> None:
            self._board.change(each, status="running", folder=task.folder, base=task.base, **UNBLOCKED)
            with suppress(Blocked):
                await self._drive(each)

        async with asyncio.TaskGroup() as group:
            for each in self.of(task):
                if each.status in ("backlog", "running"):
                    group.create_task(attempt(each))
        if not any(each.status == "done" for each in self.of(task)):
            reasons = (f"{each.title}: {each.blocked_reason}" for each in self.of(task))
            raise Blocked("No attempt succeeded.\n\n" + "\n\n".join(reasons))
        return "passed"

    async def pick(self, task: Work) -> Outcome:
        board = self._board
        finished = [each for each in self.of(task) if each.status == "done"]
        if task.picker == "user":
            raise Blocked("Waits for you to pick an attempt.", "pick")
        if len(finished) == 1:
            self.adopt(task, finished[0], "It is the only attempt that succeeded.")
            return "passed"
        review = board.open_step(task, "review") or board.add_step(
            task, "review", f"Pick: {task.title}", choosing=True
        )

        async def brief() -> str:
            diffs = [(each, await self._workshop.diff(each) or Diff()) for each in finished]
            return briefs.for_pick(review, task, diffs)

        ending = await self._stages.run(review, Site(task.folder), brief)
        board.end(review, "done", result=ending.text)
        self.adopt(task, board.tasks[ending.picked or ""], f"{review.assignee}: {ending.text}")
        return "passed"

    def adopt(self, task: Work, chosen: Work, why: str) -> None:
        """The task goes on as if the attempt's work had been its own. The others keep their worktrees."""
        board = self._board
        taken = {name: getattr(chosen, name) for name in ADOPTED}
        board.change(task, **taken, ending=Ending(audited=True), result=chosen.result, last_round=ROUNDS)
        board.end(chosen, "done", worktree=None, picked=True, ended_at=chosen.ended_at or chosen.updated_at)
        board.say(task, f"{chosen.title} goes on. {why}")
        for other in self.of(task):
            if other is not chosen:
                board.end(other, "cancelled", ended_at=other.ended_at or other.updated_at)
