"""Bringing a task's branch into the base branch. Git is believed, not the agent."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from timon_lab.daemon.core.background import in_background, uninterrupted
from timon_lab.daemon.repos.pull_requests import fetch_base, open_pull_request, pull_request_state
from timon_lab.daemon.repos.repository import BaseMoved, InTheWay, Repository
from timon_lab.daemon.repos.worktree import Abandoned, Unsaved
from timon_lab.model.tasks import Integration

from . import briefs
from .board import Board
from .pipeline import Outcome, is_supervised
from .staffing import Staffing
from .stages import Stages
from .work import NEW_BRIEF, Blocked, Work
from .workshop import Workshop, commit_message

SETBACKS = 5


@dataclass(frozen=True)
class Landing:
    """How one try at a merge went. With `for_merger`, the worktree waits for an agent."""

    outcome: Outcome = "passed"
    for_merger: list[str] | None = None
    failure: str | None = None


class Merging:
    def __init__(self, board: Board, staffing: Staffing, stages: Stages, workshop: Workshop) -> None:
        self._board, self._staffing, self._stages, self._workshop = board, staffing, stages, workshop
        self.integrations: dict[str, asyncio.Future[Integration]] = {}
        """Those that coders asked for, until the coder has heard the result."""

    async def merge(self, task: Work) -> Outcome:
        if task.landed and task.flow != "code-self":
            return "passed"
        if not task.in_git:
            self._board.change(task, landed=True)
            return "passed"
        project = self._staffing.project(task)
        if project.delivery == "pull_request":
            return await self._by_pull_request(task)
        merge = None if task.flow == "code-self" else self._merge_task(task)
        while True:
            await self._go_on_resolving(task)
            unseen = project.merger_always and merge is not None and merge.ending is None
            landing = await self._land(task, show_to_merger=unseen)
            if landing.for_merger is None:
                break
            merge = self._hand_over(task, landing.for_merger)
        if landing.failure:
            self._board.change(task, feedback=landing.failure)
        if merge := self._board.open_step(task, "merge"):
            why = "The check failed on the merged result." if landing.failure else "Commits were added."
            self._board.end(merge, "cancelled", result=why)
        if landing.outcome == "outdated":
            self._board.change(task, signed_off=False)
            self._setback(task, "Commits keep being added to its branch after it has passed")
        return landing.outcome

    async def combine(self, task: Work, others: Sequence[Work]) -> None:
        """Merges the closed work of other tasks into this one's branch."""
        repository, tree = await self._workshop.repository(task), await self._workshop.worktree(task)
        await self._go_on_resolving(task)
        for other in others:
            self._board.change(task, bases=list(dict.fromkeys([*task.bases, *other.bases])))
            if other.approved and not await repository.contains(tree.branch, other.approved):
                await tree.abort_merge()
                if conflicts := await tree.merge(
                    other.approved, commit_message(other, "Merge: "), onto=False
                ):
                    self._hand_over(task, conflicts)
                    await self._go_on_resolving(task)
        if merge := self._board.open_step(task, "merge"):
            self._board.end(merge, "done")

    def integrate(self, task: Work) -> asyncio.Future[Integration]:
        """For a coder that merges its own work. Asking again joins the merge that is under way."""
        if task.id not in self.integrations:
            self.integrations[task.id] = in_background(self._integrate(task))
        return self.integrations[task.id]

    async def await_integration(self, task: Work, *, cancel: bool = False) -> None:
        if running := self.integrations.get(task.id):
            if cancel:
                running.cancel()
            await asyncio.wait([running])
            self.integrations.pop(task.id, None)

    async def catch_up(self, task: Work) -> None:
        """Records a merge that reached the base branch just before a crash."""
        if task.candidate in (None, task.merge_sha) or task.pull_request or not task.worktree:
            return
        repository, tree = await self._workshop.repository(task), await self._workshop.worktree(task)
        # A coder that merges by itself cannot close while its branch has more.
        is_all = task.flow == "code-self" or await tree.head() == task.candidate
        if is_all and await repository.contains(task.base or "", task.candidate or ""):
            self._record(task, task.candidate or "")

    async def may_go_on(self, task: Work) -> bool:
        """Whether what holds a blocked merge, outside Timon, has gone."""
        repository = await self._workshop.repository(task)
        if task.hold == "pull_request":
            return (await pull_request_state(repository, task.pull_request or ""))[0] != "open"
        return not await repository.in_the_way(task.base or "", task.candidate or "")

    async def _integrate(self, task: Work) -> Integration:
        project, tree = self._staffing.project(task), await self._workshop.worktree(task)
        if is_supervised(project):
            return self._submit_to_review(task)
        await tree.save(commit_message(task))
        if not task.landed and not await tree.has_changes(task.base_ref):
            return Integration(next_step="There is nothing to merge. Close the task without a merge_sha.")
        if task.round > task.last_round:
            return Integration(next_step="The check has failed too often. Call task_block, and say why.")
        landing = await self._land(task, show_to_merger=False)
        if landing.for_merger:
            files = ", ".join(landing.for_merger)
            return Integration(next_step=f"Resolve the conflicts in {files}, then call task_merge again.")
        if landing.failure:
            self._board.change(task, round=task.round + 1, feedback=landing.failure)
            return Integration(next_step=f"{landing.failure}\nThen call task_merge again.")
        await self._board.commit()
        return Integration(merge_sha=task.merge_sha, next_step="Merged. Call task_close with this merge_sha.")

    def _submit_to_review(self, task: Work) -> Integration:
        """The project's settings have changed since the task was added."""
        why = "A person now approves each merge in this project."
        if task.landed:
            return Integration(next_step=f"{why} Call task_block, and say what is left to merge.")
        self._board.change(task, flow="full")
        self._board.say(task, f"{why} So the task goes through a review.")
        return Integration(next_step=f"{why} Close the task without a merge_sha.")

    async def _require_unrewritten(self, task: Work, repository: Repository, head: str, tip: str) -> None:
        for earlier in reversed([each for each in task.bases if each != tip]):
            if not await repository.contains(tip, earlier) and await repository.contains(head, earlier):
                raise Blocked(
                    f"{task.base} no longer has the commit {earlier[:12]}, which this task was built on, and "
                    f"a merge would bring it back. In {task.worktree}, run "
                    f"`git rebase --onto {task.base} {earlier[:12]}`, and retry."
                )

    async def _land(self, task: Work, *, show_to_merger: bool) -> Landing:
        repository, tree = await self._workshop.repository(task), await self._workshop.worktree(task)
        base = task.base or ""
        async with repository.merging:
            # One that a crash cut off; no agent has seen it.
            await tree.abort_merge()
            head, old = await asyncio.gather(tree.head(), repository.tip(base))
            if await repository.contains(old, head):
                self._record(task, head)
                return Landing()
            if task.approved not in (None, head) and await tree.added_since(task.approved or ""):
                return Landing("outdated")
            while True:
                await self._require_unrewritten(task, repository, head, old)
                self._board.change(task, bases=list(dict.fromkeys([*task.bases, old])))
                try:
                    conflicts = await tree.merge(old, commit_message(task, "Merge: "), onto=True, saved=True)
                except Unsaved:
                    await tree.save(commit_message(task))
                    if task.approved:
                        return Landing("outdated")
                    continue
                if conflicts or show_to_merger:
                    return Landing(for_merger=conflicts)
                merged = await tree.head()
                if failure := await self._workshop.check(task, f"the work merged with the latest {base}"):
                    return Landing("rejected", failure=failure)
                self._board.change(task, merged_onto=old, candidate=merged)
                try:
                    await uninterrupted(self._advance(task, repository, old, merged))
                    return Landing()
                except BaseMoved:
                    self._setback(task, f"{base} keeps moving while the merge is checked")
                    head, old = merged, await repository.tip(base)

    async def _advance(self, task: Work, repository: Repository, old: str, merged: str) -> None:
        await self._board.commit()
        try:
            await repository.advance(task.base or "", old, merged)
        except InTheWay as obstacle:
            raise Blocked(str(obstacle), "checkout") from None
        self._record(task, merged)

    def _record(self, task: Work, sha: str) -> None:
        if task.merge_sha == sha:
            return
        board = self._board
        board.change(task, merge_sha=sha, landed=True)
        board.say(task, f"Merged into {task.base} as {sha[:12]}.")
        if merge := board.open_step(task, "merge"):
            board.end(
                merge, "done", merge_sha=sha, result=merge.result or "Merged by Timon, with no conflict."
            )
        for member in (board.tasks[key] for key in task.members):
            shared = {"merged_onto": task.merged_onto, "upstream": task.upstream}
            board.change(member, merge_sha=sha, landed=True, merged_by=None, step="finish", **shared)
            board.say(member, f"Merged into {task.base} with its group, as {sha[:12]}.")

    def _merge_task(self, task: Work) -> Work:
        if task.type == "merge":
            return task
        if merge := self._board.open_step(task, "merge"):
            return merge
        merger = self._staffing.holder(task.project, "merger")
        assigned = {"assignee": merger.name, "assignee_id": merger.id} if merger else {}
        return self._board.add_step(task, "merge", f"Merge: {task.title}", **assigned)

    def _hand_over(self, task: Work, conflicts: list[str]) -> Work:
        if conflicts:
            self._board.say(task, f"The merge has conflicts in: {', '.join(conflicts)}")
        if conflicts and task.step == "merge":
            self._setback(task, "Its merge keeps conflicting with newer work")
        merge = self._merge_task(task)
        self._board.change(merge, **NEW_BRIEF, resolving=conflicts)
        return merge

    async def _go_on_resolving(self, task: Work) -> None:
        merge = task if task.type == "merge" else self._board.open_step(task, "merge")
        if merge is None or merge.resolving is None:
            return

        async def brief() -> str:
            return briefs.for_merge(merge, task)

        tree = await self._workshop.worktree(task)

        async def conclude() -> None:
            try:
                await (tree.finish_merge() if merge.resolving else tree.save(commit_message(task, "Fit: ")))
            except Abandoned:
                # Nothing is left to conclude, so a retry must begin the merge again.
                self._board.change(merge, **NEW_BRIEF, resolving=None)
                raise
            self._board.change(merge, resolving=[])

        @asynccontextmanager
        async def shielded() -> AsyncIterator[None]:
            await conclude()
            async with self._workshop.unchanged(task):
                yield

        site, changes = await self._workshop.site(task), partial(self._workshop.pending, task)
        ending = await self._stages.run(merge, site, brief, changes, shielded)
        await conclude()
        self._stages.post_result(merge, ending)
        self._board.change(merge, resolving=None, result=ending.text)

    def _setback(self, task: Work, what: str) -> None:
        self._board.change(task, setbacks=task.setbacks + 1)
        if task.setbacks > SETBACKS:
            self._board.change(task, setbacks=0)
            raise Blocked(f"{what}: {SETBACKS + 1} times now. The work is kept. Retry to go on.")

    async def _by_pull_request(self, task: Work) -> Outcome:
        repository, tree = await self._workshop.repository(task), await self._workshop.worktree(task)
        base, head = task.base or "", await tree.head()
        if task.approved and await tree.added_since(task.approved):
            self._setback(task, "Commits keep being added to its branch after it has passed")
            return "outdated"
        if task.candidate != head:
            # The other flows have not been checked yet.
            if not task.check_passed and (failure := await self._workshop.check(task, "the work")):
                self._board.change(task, feedback=failure)
                return "rejected"
            url = await open_pull_request(tree, base, task.title, "\n\n".join([task.body, task.result or ""]))
            self._board.change(task, pull_request=url, candidate=head)
        state, sha = await pull_request_state(repository, task.pull_request or "")
        if state == "open":
            raise Blocked(f"Waits for its pull request to be merged: {task.pull_request}", "pull_request")
        upstream = await fetch_base(repository, base)
        if state == "closed" or not sha or not await repository.contains(upstream, sha):
            raise Blocked(
                f"Its pull request ended without reaching {base}: {task.pull_request}\n"
                "Reopen it and retry, or cancel the task."
            )
        self._board.change(task, merged_onto=task.upstream, upstream=upstream)
        self._record(task, sha)
        return "passed"
