"""Changing a task's course. The caller has checked the rights, and holds the dispatcher's `steering`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import require_valid_for
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.repos.git import GitError
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import Column, audited_by
from timon_lab.model.tasks import LineComment, TaskAction, TaskStatus

from . import briefs
from .attempts import Attempts
from .board import Board
from .columns import Columns
from .dependencies import require_no_cycle, stacked_on
from .dispatcher import Dispatcher
from .duties import Duties
from .options import moves_of
from .pipeline import route_of
from .work import NEEDS_REVIEW, NEW_BRIEF, NEW_MISSION, NEW_ROUND, ROUNDS, UNBLOCKED, Blocked, Work
from .workshop import Workshop, as_refusal, commit_message

REFUSALS: dict[TaskAction, str] = {
    "retry": "Only a task that is blocked by a failure can be retried",
    "assign": "Only an agent's open task can be assigned",
    "approve": "Only work that is blocked before its merge can be approved",
    "request_changes": "Changes can be requested between the start of the work and its merge",
    "pick": "An attempt can be picked only before one has gone on",
    "cancel": "Only an open task can be cancelled",
    "discard": "Only an ended task's kept worktrees can be discarded",
    "delete": "Only an ended task with no worktree can be deleted; cancel or discard first",
}


class Steering:
    def __init__(
        self,
        agents: Agents,
        board: Board,
        duties: Duties,
        workshop: Workshop,
        attempts: Attempts,
        dispatcher: Dispatcher,
        columns: Columns,
    ) -> None:
        self._agents, self._board, self._duties, self._workshop = agents, board, duties, workshop
        self._attempts, self._dispatcher, self._columns = attempts, dispatcher, columns

    def require(self, task: Work, action: TaskAction) -> None:
        if action not in (possible := self._board.card(task).actions):
            at = f" at its {task.step} step" if task.step else ""
            instead = f" It takes: {', '.join(possible)}." if possible else ""
            raise TimonError(
                "conflict", f"{REFUSALS[action]}, and {task.label} is {task.status}{at}.{instead}"
            )

    def cap(self, caller: Principal, task: Work) -> None:
        """What an agent has steered runs at no higher a mode than that agent."""
        for each in self._board.family(task) if caller.kind == "agent" else ():
            self._board.change(each, highest_mode=capped(self._agents.mode_of(caller), each.highest_mode))
            self._board.change(each, chain=max(each.chain, self._agents.chain_of(caller)))
            self._board.change(each, sandboxed=each.sandboxed or self._agents.is_sandboxed(caller))

    async def move(self, caller: Principal, task: Work, status: TaskStatus) -> None:
        if status == task.status and task.column is None:
            return
        if status not in (possible := moves_of(task)):
            fix = f"It can go to: {', '.join(possible)}." if possible else "Add a new task instead."
            why = " Only its pipeline makes a task running or done." if status in ("running", "done") else ""
            raise TimonError("conflict", f"{task.label} cannot go from {task.status} to {status}.{why} {fix}")
        if task.type == "todo" and status not in ("done", "cancelled"):
            self._columns.leave(task)
            self._board.change(task, status=status, ended_at=None)
        elif task.type == "todo":
            self._board.end(task, status)
        elif status == "cancelled":
            await self.cancel(caller, task)
        elif task.column:
            await self._leave_column(caller, task, status)
        elif status == "ready" and task.status == "blocked":
            self.retry(caller, task, None)
        else:
            await self._dispatcher.halt(task)
            if task.status == "cancelled":
                await self._reopen(task)
            if not task.ended or task.status == "cancelled":
                self._columns.leave(task)
                self._rest(task, status, ended_at=None)

    async def enter(self, task: Work, column: Column, agent: str | None = None) -> None:
        """It stops what it was doing, and keeps its work. With `agent`, that one runs there."""
        columns = self._columns
        columns.require_may_enter(task, column)
        choices = columns.choices(task, {column.stage: agent} if agent else {})
        if task.column == column.stage and task.status in ("ready", "running") and not agent:
            return
        await self._dispatcher.halt(task)
        columns.require_may_enter(task, column)
        await self._abandon_merge(task)
        if task.step == "merge" and self._awaits_audit(self._board.at_work(task)):
            # The resolution was committed for its auditor, so abandoning the merge does not undo it.
            self._board.say(task, "No auditor has passed its merge, so that is checked and reviewed.")
            self._board.change(task, **NEEDS_REVIEW, step="check")
        columns.leave(task)
        for step in (each for each in self._board.steps(task) if not each.is_attempt):
            self._board.drop(step)
        # So that it takes its turn among the ready tasks.
        self._board.change(task, status="backlog", resolving=None, **choices)
        columns.enter(task, column)

    async def evict(self, task: Work, column: Column) -> None:
        await self._dispatcher.halt(task)
        if task.column == column.stage:
            self._columns.leave(task)
            self._board.say(task, f"The column {column.name} was deleted, so it went to the backlog.")
            self._rest(task, "backlog")

    async def _leave_column(self, caller: Principal, task: Work, status: TaskStatus) -> None:
        """Only a person lets a task off a column that it has not passed."""
        if status == "done" and caller.kind == "agent":
            raise TimonError("forbidden", f"Only a person moves {task.label} past its columns. Ask the user.")
        await self._dispatcher.halt(task)
        if task.ended:
            return
        if status == "done":
            self._remark(caller, task, None, "moved it on")
            self._columns.finish(task)
        passed = status == "ready" and caller.kind == "user"
        if passed and (column := self._columns.holding(task)):
            self._remark(caller, task, None, f"took it out of {column.name}")
        self._columns.leave(task, passed=passed)
        self._rest(task, "ready" if status == "done" else status)

    def retry(self, caller: Principal, task: Work, note: str | None) -> None:
        self.require(task, "retry")
        board, own = self._board, self._board.on_route(task)
        self._remark(caller, task, note, "retried it")
        if task.column:
            board.change(task, status="ready", **UNBLOCKED)
            return
        if own.step == "rework" or own.round > own.last_round:
            board.change(own, last_round=own.round + 1)
        if note and own.step == "work":
            board.change(own, **NEW_BRIEF)
        for attempt in self._attempts.of(task) if task.step == "attempts" else ():
            if attempt.status == "blocked":
                board.change(attempt, last_round=max(attempt.last_round, attempt.round + 1), status="backlog")
        board.change(task, status="ready", **UNBLOCKED)

    async def assign(self, caller: Principal, task: Work, agent: Agent, note: str | None) -> None:
        """The step that it is at goes to `agent`, in a new mission and the same worktree."""
        self.require(task, "assign")
        if (column := self._columns.holding(task)) and column.runs_agent:
            await self.enter(task, column, agent.name)
            self._remark(caller, task, note, f"assigned {column.name} to {agent.name}")
            return
        busy = self._board.at_work(task)
        require_valid_for(agent, audited_by(busy.stage))
        await self._dispatcher.halt(task)
        self.require(task, "assign")
        step = self._board.at_work(task)
        self._board.change(step, assignee=agent.name, assignee_id=agent.id, model=None, **NEW_MISSION)
        self._board.say(
            task, f"{caller.name} assigned {'it' if step is task else step.label} to {agent.name}."
        )
        if "retry" in self._board.card(task).actions:
            self.retry(caller, task, note)
        elif note:
            self._remark(caller, task, note, "")

    async def approve(self, caller: Principal, task: Work) -> None:
        self.require(task, "approve")
        board, own = self._board, self._board.on_route(task)
        await self._dispatcher.halt(task)
        if column := self._columns.holding(task):
            self._remark(caller, task, None, f"let it pass {column.name}")
            board.change(task, status="ready", **UNBLOCKED)
            self._columns.move_on(task)
            return
        if own is not task and own.step != "approval":
            self._drop_steps(task)
            self._remark(caller, task, None, "let it end without its doc task")
            board.change(task, step="finish", status="ready", **UNBLOCKED)
            return
        with as_refusal():
            await self._workshop.revive(own)
            tree = await self._workshop.worktree(own) if own.in_git else None
            head = tree and await tree.save(commit_message(own))
            changed = tree is None or stacked_on(own, board.tasks) or await tree.has_changes(own.base_ref)
        unseen = own.hold == "approval" and tree and own.approved and await tree.added_since(own.approved)
        self._remark(caller, task, None, "approved it" if own.hold == "approval" else "approved it anyway")
        self._drop_steps(own)
        step = next((each for each in ("merge", "group") if each in route_of(own) and changed), "finish")
        if step == "merge" and own.hold != "approval" and "review" in route_of(own):
            # It stands for a passed review, after which come the automatic columns.
            step = "approval"
        board.change(
            own,
            step="finish" if step == "group" and not own.in_git else step,
            approved=own.approved if unseen else head,
            signed_off=True,
            check_waived=own.check_passed is False,
        )
        board.change(task, status="ready", **UNBLOCKED)

    async def request_changes(
        self, caller: Principal, task: Work, note: str, lines: Sequence[LineComment]
    ) -> None:
        self.require(task, "request_changes")
        board, findings = self._board, "\n\n".join(filter(None, [note, briefs.line_remarks(lines)]))
        feedback = f"{caller.name} reviewed the work and requests changes:\n{findings}"
        if task.step != "work" or not await self._duties.tell(task, feedback, caller.name):
            await self._dispatcher.halt(task)
            self.require(task, "request_changes")
            await self._abandon_merge(task)
            self._columns.leave(task)
            self._drop_steps(task)
        review = board.add_step(task, "review", f"Review: {task.title}", person=caller.account)
        board.end(review, "done", verdict="changes_requested", result=findings)
        board.say(task, note, "review", author=caller.name, passed=False, lines=list(lines))
        if task.id in self._duties.active:
            board.change(
                task, ending=None, reminded=False, feedback=feedback, brief=f"{task.brief}\n\n{feedback}"
            )
            return
        # A reviewer's findings that were never answered still stand.
        standing = [task.feedback] if task.step in ("work", "rework") and task.feedback else []
        number = task.round + (task.step != "work")
        board.change(task, round=number, last_round=number + ROUNDS - 1, check_passed=None, **NEW_ROUND)
        board.change(task, step="work", feedback="\n\n".join([*standing, feedback]), resolving=None)
        board.change(task, objections=0)
        board.change(task, status="ready", **UNBLOCKED)

    async def pick(self, caller: Principal, task: Work, attempt_id: str) -> None:
        self.require(task, "pick")
        chosen = self._attempts.find(task, attempt_id)
        await self._dispatcher.halt(task)
        self.require(task, "pick")
        self._attempts.adopt(task, chosen, f"{caller.name} picked it.")
        self._drop_steps(task)
        self._board.change(task, step="work", status="ready", **UNBLOCKED)

    async def cancel(self, caller: Principal, task: Work) -> None:
        self.require(task, "cancel")
        board = self._board
        await self._dispatcher.halt(task)
        if task.ended:
            raise TimonError("conflict", f"{task.label} was done before it could be cancelled.")
        self._drop_steps(task)
        if task.landed:
            self._remark(
                caller, task, None, "cancelled what was left. Its work was merged already, and stays"
            )
            board.change(task, step="finish", status="ready", **UNBLOCKED)
            return
        self._remark(caller, task, None, "cancelled it")
        board.end(task, "cancelled")
        await self.clear(task, force=False)

    async def clear(self, task: Work, *, force: bool) -> None:
        for each in list(self._board.family(task)):
            with as_refusal() if force else suppress(GitError, Blocked):
                await self._workshop.clear(each, force=force)

    async def _abandon_merge(self, task: Work) -> None:
        if task.step == "merge" and task.in_git:
            with as_refusal():
                await (await self._workshop.worktree(task)).abort_merge()

    def _awaits_audit(self, merge: Work) -> bool:
        return merge.resolving == [] and any(each.type == "audit" for each in self._board.steps(merge))

    def _rest(self, task: Work, status: TaskStatus, **fields: object) -> None:
        for each in self._board.family(task):
            if each is not task and each.status == "running":
                self._board.change(each, status="backlog")
        self._board.change(task, status=status, **UNBLOCKED, **fields)

    async def _reopen(self, task: Work) -> None:
        require_no_cycle(task.model_copy(update={"status": "backlog"}), self._board.tasks)
        attempts = self._attempts.of(task)
        with as_refusal():
            # Or the set-up, which runs again, would take the agent's files for its own.
            for each in (each for each in (task, *attempts) if each.worktree and each.mission_id):
                if Path(each.worktree or "").exists():
                    await (tree := await self._workshop.worktree(each)).abort_merge()
                    await tree.save(commit_message(each))
        picked = any(each.picked for each in attempts)
        for each in [task, *(() if picked else attempts)]:
            self._board.change(each, status="backlog", ended_at=None, last_round=ROUNDS, **NEW_ROUND)
            self._board.change(each, objections=0, **({} if each.worktree else NEW_MISSION))
        if picked:
            self._board.change(task, attempts=[])

    def _drop_steps(self, task: Work) -> None:
        for each in self._board.family(task):
            if each is not task and not each.ended:
                self._board.end(each, "cancelled")

    def _remark(self, caller: Principal, task: Work, note: str | None, did: str) -> None:
        if note:
            self._board.say(task, note, "comment", caller.agent_id, author=caller.name)
        if did:
            self._board.say(task, f"{caller.name} {did}.")
