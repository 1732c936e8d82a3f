"""A stage of a task: its agent's run, and then the audit, which may send the work back to that agent."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from timon_lab.daemon.agents.stages import settings_on
from timon_lab.model.diffs import Diff
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import AUDITOR, auditor_of, layers_of

from . import briefs
from .board import Board
from .duties import Brief, Duties, Site
from .work import NEW_BRIEF, ROUNDS, Blocked, Ending, Work

NO_OBJECTION = {"objection": None, "objections": 0}
Changes = Callable[[], Awaitable[Diff | None]]


class Stages:
    def __init__(self, board: Board, duties: Duties) -> None:
        self._board, self._duties = board, duties

    async def run(
        self,
        task: Work,
        site: Site,
        brief: Brief,
        changes: Changes | None = None,
        shielded: Callable[[], AbstractAsyncContextManager[None]] = nullcontext,
    ) -> Ending:
        """Until its auditor, if it has one there, passes the work. That one is shown the `changes`.

        Each audit runs inside `shielded`. The ending stays on the task until it is given a new brief.
        """
        while True:
            ending = await self._duties.run(task, site, brief)
            agent = self._board.assignee(task)
            was_audited = any(each.type == "audit" for each in self._board.steps(task))
            if agent is None and was_audited and not ending.audited:
                raise Blocked(
                    f"Its agent {task.assignee} was deleted before its auditor passed the work. "
                    "Restore it, or reassign the task."
                )
            if ending.audited or agent is None or not settings_on(agent, task.stage).audited:
                break
            if ending.verdict is None:
                self.post_result(task, ending)
            async with shielded():
                passed = await self._passes_audit(task, site, changes)
                ending.audited = passed
            if passed:
                break
        ending.audited = True
        self._board.change(task, **NO_OBJECTION)
        self._duties.close(task)
        return ending

    def post_result(self, task: Work, ending: Ending) -> None:
        """Once: ahead of its audit, so that the thread shows what was judged, or else when it is taken."""
        if ending.text and not ending.posted:
            ending.posted = True
            self._board.say(task, ending.text, "result", task.assignee_id, author=task.assignee)
            self._board.change(task)

    async def _passes_audit(self, task: Work, site: Site, changes: Changes | None) -> bool:
        board = self._board
        audit = board.open_step(task, "audit") or board.add_step(
            task,
            "audit",
            f"Audit: {task.title}",
            on_stage=auditor_of(layers_of(task.stage)[-1]),
            assignee=task.assignee,
            assignee_id=task.assignee_id,
            highest_mode="plan",
        )

        async def brief() -> str:
            subject = task if task.type == "doc" else board.root(task)
            return briefs.for_audit(audit, task, subject, await changes() if changes else None)

        try:
            ending = await self._duties.run(audit, site, brief)
        except (Blocked, TimonError) as error:
            # A retry starts a new mission, which has the auditor's present settings.
            board.end(audit, "cancelled", result=str(error))
            if isinstance(error, Blocked):
                raise
            raise Blocked(f"{audit.actor} could not start. {error}") from None
        finally:
            if audit.ended or audit.ending:
                self._duties.close(audit)
        passed = ending.verdict == "pass"
        board.end(audit, "done", verdict=ending.verdict, result=ending.text)
        board.say(audit, ending.text, "review", author=AUDITOR, by_agent=True, passed=passed)
        if not passed:
            board.change(task, **NEW_BRIEF, objection=ending.text, objections=task.objections + 1)
        if not passed and task.objections >= ROUNDS:
            raise Blocked(f"{audit.actor} has sent the work back {task.objections} times.\n\n{ending.text}")
        return passed
