"""The tools with which an agent ends its part of a task. They need no card."""

import asyncio
import re
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.asking import PATIENCE_SECONDS
from timon_lab.model.errors import TimonError
from timon_lab.model.tasks import Integration, Verdict

from .intake import plain_text
from .kanban import Kanban
from .steering_operations import Note
from .work import NEW_ROUND, UNBLOCKED, Ending, Work
from .workshop import as_refusal

OR_BLOCK = "If you cannot mend that, call task_block."
WORKING = ("code", "research", "merge", "doc", "column")
TypedVerdict = Annotated[Verdict, BeforeValidator(lambda it: re.sub(r"[ -]", "_", str(it).strip().lower()))]
own_tool = partial(
    operation, right="kanban:write", writes=True, callers="agents", featured=True, judged=False
)


def _required(text: str, what: str) -> str:
    if not (text := plain_text(text)):
        raise TimonError("invalid", f"Say {what}, and call it again.")
    return text


class EndingOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._kanban, self._board, self._access = kanban, kanban.board, kanban.access

    @own_tool("task.close", stages=WORKING)
    async def close(self, caller: Principal, result: Note, merge_sha: Label | None = None) -> None:
        """End your task as finished, with what you did. Give `merge_sha` only if task_merge gave you one."""
        task, text = self._access.own_task(caller), _required(result, "what you did")
        with as_refusal(fix=OR_BLOCK):
            await self._require_finished(task, (merge_sha or "").strip().lower())
        await self._end(caller, Ending(text=text))

    @own_tool("task.block", stages=(*WORKING, "review", "pick", "auditor"))
    async def block(self, caller: Principal, reason: Note) -> None:
        """End your task as blocked, with what you need to go on. Your work is kept."""
        await self._end(caller, Ending(kind="blocked", text=_required(reason, "what you need")))

    @own_tool("task.verdict", stages=("review", "column", "auditor"))
    async def verdict(self, caller: Principal, verdict: TypedVerdict, findings: Note = "") -> None:
        """End your review or audit. With changes_requested, the work goes back with your `findings`."""
        text = plain_text(findings) if verdict == "pass" else _required(findings, "what must change")
        await self._end(caller, Ending(text=text, verdict=verdict))

    @own_tool("task.pick", stages=("pick",))
    async def pick(self, caller: Principal, attempt_id: Label, reason: Note = "") -> None:
        """End your comparison by naming the attempt that goes on."""
        chosen = self._kanban.attempts.find(self._board.root(self._access.own_task(caller)), attempt_id)
        await self._end(caller, Ending(text=plain_text(reason), picked=chosen.id))

    @own_tool("task.merge", stages=("code",))
    async def merge(self, caller: Principal) -> Integration:
        """If your task says so: have Timon commit, check and merge your work."""
        task, merging = self._access.own_task(caller), self._kanban.merging
        if task.flow != "code-self" or not task.in_git:
            raise TimonError("conflict", "This task is not one that you merge yourself. Call task_close.")
        if task.id not in self._kanban.duties.active:
            raise TimonError("conflict", "The task is not running. Ask the user to retry it.")
        running = merging.integrate(task)
        await asyncio.wait([running], timeout=PATIENCE_SECONDS)
        if not running.done():
            return Integration(next_step="The merge is under way. Call task_merge again to keep waiting.")
        merging.integrations.pop(task.id, None)
        if running.cancelled():
            raise TimonError("conflict", "The task was stopped. End your turn.")
        with as_refusal(fix=OR_BLOCK):
            return running.result()

    async def _require_finished(self, task: Work, sha: str) -> None:
        merged = self._board.tasks[task.parent_id] if task.parent_id and task.type == "merge" else task
        if not merged.in_git or not (sha or task.resolving or task.flow == "code-self"):
            if sha:
                raise TimonError("invalid", "This task merges nothing. Close it without a merge_sha.")
            return
        workshop = self._kanban.workshop
        repository, tree = await workshop.repository(merged), await workshop.worktree(merged)
        fix = "Call task_merge, and give the SHA that it returns."
        if task.flow != "code-self":
            fix = "Timon merges this task itself: close it without a merge_sha."
        if task.resolving and (left := await tree.conflicts()):
            raise TimonError(
                "conflict", f"Conflict markers are left in {', '.join(left)}. Resolve them first."
            )
        if sha and (problem := await repository.merge_problem(sha, merged.base or "", await tree.head())):
            raise TimonError("invalid", f"{problem} {fix}")
        if sha and not merged.landed:
            raise TimonError("invalid", f"{sha} does not hold any work of this task. {fix}")
        if task.flow == "code-self":
            if not await tree.is_clean() or await tree.has_changes(task.base_ref):
                raise TimonError("conflict", f"Your worktree has work that is not merged. {fix}")
            if task.landed and not sha:
                raise TimonError("invalid", "Give the whole merge_sha that task_merge returned.")

    async def _end(self, caller: Principal, ending: Ending) -> None:
        task = self._access.own_task(caller)
        root = self._board.root(task)
        if task.id not in self._kanban.duties.active:
            # A person has talked the agent of a blocked task through to the end.
            awaited = self._board.at_work(root) is task and task.step in (None, "work", "rework")
            if root.status != "blocked" or not awaited or ending.kind == "blocked":
                raise TimonError("conflict", "The task is not waiting for you now. Tell the user instead.")
            if task.step == "rework":
                more = {"round": task.round + 1, "last_round": task.round + 1, "check_passed": None}
                self._board.change(task, step="work", **more, **NEW_ROUND)
            self._board.change(root, status="ready", **UNBLOCKED)
        self._board.change(task, ending=ending)
        await self._board.commit()
