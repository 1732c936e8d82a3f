"""Takes a task along its route. Each step is safe to repeat, so a restart goes on where the task stood."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.repos.git import GitError
from timon_lab.model.diffs import Diff
from timon_lab.model.errors import TimonError
from timon_lab.model.tasks import Step

from . import briefs
from .attempts import Attempts
from .board import Board
from .columns import Columns
from .dependencies import stacked_on, taken_in
from .duties import Duties
from .merging import Merging
from .pipeline import READING, Outcome, following, route_of
from .staffing import Staffing
from .stages import Stages
from .visits import Visits, is_due
from .work import NEW_ROUND, Blocked, Work
from .workshop import Workshop, commit_message

log = logging.getLogger(__name__)


class Steps:
    def __init__(
        self,
        board: Board,
        staffing: Staffing,
        duties: Duties,
        stages: Stages,
        workshop: Workshop,
        merging: Merging,
        columns: Columns,
    ) -> None:
        self._board, self._staffing, self._duties, self._stages = board, staffing, duties, stages
        self._workshop, self._merging = workshop, merging
        self._columns, self._visits = columns, Visits(board, staffing, stages, workshop, columns)
        self.attempts = Attempts(board, stages, workshop, self.drive)
        self._handlers: dict[Step, Callable[[Work], Awaitable[Outcome]]] = {
            "prepare": self._prepare,
            "attempts": self.attempts.run,
            "pick": self.attempts.pick,
            "work": self._work,
            "check": self._check,
            "review": self._review,
            "rework": self._rework,
            "approval": self._approval,
            "merge": merging.merge,
            "doc": self._doc,
        }

    async def drive(self, task: Work) -> None:
        """Until it is done, or waits for its group or in a column.

        If it cannot go on, it is blocked and that is raised.
        """
        board = self._board
        self._begin(task)
        try:
            self._leave_lost_worktree(task)
            await self._duties.settle(task)
            await self._workshop.revive(task)
            await self.take_stock(task)
            self._workshop.refuse_unaudited(task)
            if task.worktree and task.step in ("check", "review") and task.column is None:
                await self._take_in_edits(task)
            while await self._through_columns(task) and (step := task.step) in self._handlers:
                outcome = await self._handlers[step](task)
                board.change(task, step=following(route_of(task), step, outcome))
                if task.step == "group" and not task.in_git:
                    board.change(task, step="finish")
            if task.step == "finish" and task.column is None:
                await self._finish(task)
        except Exception as error:
            raise self._block(task, error) from None

    def _begin(self, task: Work) -> None:
        if task.step is None and task.column_place != "before":
            self._board.change(task, step=route_of(task)[0], round=1, started_at=task.started_at or now())

    def _leave_lost_worktree(self, task: Work) -> None:
        """An idle agent's process would stay in the deleted folder once that is made again."""
        if task.worktree and not Path(task.worktree).exists():
            for each in self._board.family(task):
                if not each.ended and each.brief is None:
                    self._duties.close(each)

    async def _take_in_edits(self, task: Work) -> None:
        """Those made while it stood still, which would be taken for the reviewer's and undone."""
        head = await (await self._workshop.worktree(task)).save(commit_message(task))
        if (review := self._board.open_step(task, "review")) and review.reviewed != head:
            self._duties.close(review)
            self._board.drop(review)
            self._board.change(task, step="check")

    async def _through_columns(self, task: Work) -> bool:
        """Before every step. False if it has come to rest in one, or waits to start."""
        while True:
            await self._visits.reckon(task)
            self._columns.enter_due(task)
            if task.column and task.status != "running":
                return False
            if task.step is None and task.column is None:
                # What it waits for may have changed during its stay.
                self._board.change(task, status="ready")
                return False
            if not is_due(task):
                self._begin(task)
                return True
            await self._visits.run(task)

    async def take_stock(self, task: Work) -> None:
        """After a step was cut off, or the task has stood still."""
        await self._workshop.follow_base(task)
        await self._workshop.tidy(task)
        await self._merging.catch_up(task)

    def _block(self, task: Work, error: Exception) -> Blocked:
        if not isinstance(error, Blocked | GitError | TimonError | OSError):
            log.error("A task's step failed", exc_info=error)
        blocked = error if isinstance(error, Blocked) else Blocked(str(error) or repr(error))
        self._board.block(task, blocked)
        return blocked

    async def _prepare(self, task: Work) -> Outcome:
        board = self._board
        if not task.members:
            await self._staffing.assign(task)
        await self._workshop.open(task)
        if task.in_git:
            if others := taken_in(task, board.tasks):
                await self._merging.combine(task, others)
            await self._workshop.furnish(task)
        if task.members:
            board.change(task, approved=await (await self._workshop.worktree(task)).head())
        return "passed"

    async def _work(self, task: Work) -> Outcome:
        board = self._board

        async def brief() -> str:
            subject = board.root(task) if task.is_attempt else task
            project = self._staffing.project(task) if task.project else None
            return briefs.for_work(task, subject, project, [board.tasks[key] for key in subject.after])

        async def changes() -> Diff | None:
            return None if reading else await self._workshop.saved_changes(task)

        reading = route_of(task) == READING

        @asynccontextmanager
        async def shielded() -> AsyncIterator[None]:
            await self._merging.await_integration(task)
            async with self._workshop.unchanged(task):
                yield

        ending = await self._stages.run(task, await self._workshop.site(task), brief, changes, shielded)
        if task.in_git and not reading:
            await self._merging.await_integration(task)
            head = await (await self._workshop.worktree(task)).save(commit_message(task))
            # Where a review follows, it is the review that approves.
            if task.flow != "code-self" and "review" not in route_of(task):
                board.change(task, approved=head)
        diff = None if reading or task.landed else await self._workshop.pending(task)
        # No change from the base may be the undoing of those that it is stacked on.
        changed = diff is None or bool(diff.files or stacked_on(task, board.tasks))
        if ending.text or ending.verdict:
            self._stages.post_result(task, ending)
            board.change(task, result=ending.text, verdict=ending.verdict)
        if not changed:
            board.say(task, "It changed nothing, so there is nothing to review or merge.")
        if task.round > task.last_round:
            board.change(task, round=task.last_round)
            return "rejected"
        return "passed" if changed else "unchanged"

    async def _check(self, task: Work) -> Outcome:
        if failure := await self._workshop.check(task, "the work", may_fix=True):
            self._board.change(task, feedback=failure)
            return "rejected"
        return "passed"

    async def _review(self, task: Work) -> Outcome:
        board = self._board
        diff = await self._workshop.pending(task)
        if (review := board.open_step(task, "review")) is None:
            review = board.add_step(task, "review", f"Review: {task.title}", reviewed=diff and diff.head)

        async def brief() -> str:
            return briefs.for_review(review, task, diff, board.steps(task))

        async def changes() -> Diff | None:
            return diff

        async with self._workshop.tidied(task):
            ending = await self._stages.run(review, await self._workshop.site(task), brief, changes)
        passed = ending.verdict == "pass"
        board.end(review, "done", verdict=ending.verdict, result=ending.text)
        board.say(review, ending.text, "review", review.assignee_id, author=review.assignee, passed=passed)
        if passed:
            board.change(task, approved=review.reviewed, signed_off=False)
            return "passed"
        board.change(
            task, feedback=f"{review.assignee} reviewed the work and requests changes:\n{ending.text}"
        )
        return "rejected"

    async def _rework(self, task: Work) -> Outcome:
        if task.round >= task.last_round:
            lack = (
                "the project's check still fails"
                if task.check_passed is False
                else "it is still not approved"
            )
            raise Blocked(f"After {task.round} rounds {lack}.\n\n{task.feedback}")
        self._board.change(task, round=task.round + 1, check_passed=None, **NEW_ROUND)
        return "passed"

    async def _approval(self, task: Work) -> Outcome:
        if task.in_git and "review" not in route_of(task):
            self._board.change(task, approved=await (await self._workshop.worktree(task)).head())
        if task.in_git and self._staffing.project(task).approval and not task.signed_off:
            raise Blocked("Waits for your approval to merge.", "approval")
        return "passed"

    async def _doc(self, task: Work) -> Outcome:
        board = self._board
        if (doc := board.open_step(task, "doc")) is None:
            written = any(each.type == "doc" for each in board.steps(task))
            if written or self._staffing.holder(task.project, "librarian") is None:
                return "passed"
            body = briefs.for_doc(task, await self._workshop.diff(task))
            doc = board.add_step(task, "doc", f"Document: {task.title}", body=body)
            if task.title in task.marked:
                board.change(doc, marked={doc.title: f"Document: {task.told_title}"})
        await self.drive(doc)
        return "passed"

    async def _finish(self, task: Work) -> None:
        if not task.is_attempt:
            await self._duties.settle(task)
            try:
                await self._workshop.clear(task)
            except GitError as error:  # The work is merged all the same.
                self._board.say(task, f"The worktree {task.worktree} is kept. {error}")
        self._board.end(task, "done")
