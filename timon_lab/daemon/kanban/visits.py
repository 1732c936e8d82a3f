"""A card's stay in a column that runs an agent. Like any step, it can be taken up again at any point."""

from pathlib import Path

from timon_lab.daemon.core.modes import capped
from timon_lab.model.agents import Agent
from timon_lab.model.diffs import Diff
from timon_lab.model.stages import Column

from . import briefs
from .board import Board
from .columns import UNFINISHED, Columns
from .duties import Site
from .pipeline import READING, route_of
from .staffing import Staffing
from .stages import Stages
from .work import NEEDS_REVIEW, Blocked, Work
from .workshop import Workshop, commit_message, has_git

UNSTARTED = (None, "prepare")


def is_due(task: Work) -> bool:
    """After the work, a column waits for the task's worktree."""
    return task.column is not None and (task.column_place == "before" or task.step not in UNSTARTED)


class Visits:
    def __init__(
        self, board: Board, staffing: Staffing, stages: Stages, workshop: Workshop, columns: Columns
    ) -> None:
        self._board, self._staffing, self._stages = board, staffing, stages
        self._workshop, self._columns = workshop, columns

    async def run(self, task: Work) -> None:
        board, columns, folder = self._board, self._columns, self._staffing.project(task).folder
        if (column := columns.holding(task)) is None:
            columns.leave(task)
            return
        if (agent := columns.agent_for(task, column)) is None:
            columns.leave(task)
            columns.enter(task, column)
            return
        on_its_work = task.step not in UNSTARTED and route_of(task) != READING
        may_send_back = on_its_work and column.place == "after"

        async def changes() -> Diff | None:
            return await self._workshop.saved_changes(task) if on_its_work else None

        async def brief() -> str:
            return briefs.for_column(step, task, column.name, await changes(), may_send_back)

        if on_its_work and task.worktree and task.column_head is None:
            head = await (await self._workshop.worktree(task)).save(commit_message(task))
            board.change(task, column_head=head)
        # In the user's own checkout nothing would review a change, so each needs a person's answer.
        step = self._step(task, column, agent, asks_first=not on_its_work and has_git(folder))
        site = await self._workshop.site(task) if on_its_work else Site(folder)
        ending = await self._stages.run(step, site, brief, changes)
        board.end(step, "done", result=ending.text)
        if ending.verdict != "changes_requested":
            self._stages.post_result(step, ending)
            columns.move_on(task)
            return
        board.say(step, ending.text, "review", step.assignee_id, author=step.assignee, passed=False)
        feedback = f"{step.assignee}, in the column {column.name}, requests changes:\n{ending.text}"
        if not may_send_back:
            raise Blocked(feedback)
        columns.leave(task)
        visited = [*task.visited, column.stage]
        board.change(task, step="rework", feedback=feedback, sent_back_by=column.stage, visited=visited)

    async def reckon(self, task: Work) -> None:
        """Once it has left the columns, in whatever way: what changed there is checked and reviewed."""
        if task.column or task.column_head is None:
            return
        board, tree = self._board, task.worktree and await self._workshop.worktree(task)
        # A folder that was removed by hand is made again from its branch, which may hold the changes.
        gone = not Path(task.worktree or "").exists()
        if tree and (gone or await tree.save(commit_message(task)) != task.column_head):
            board.say(task, "The work changed in a column, so it is checked and reviewed before its merge.")
            board.change(task, **NEEDS_REVIEW, step=task.step if task.step in UNFINISHED else "check")
        board.change(task, column_head=None)

    def _step(self, task: Work, column: Column, agent: Agent, *, asks_first: bool) -> Work:
        """The one that is under way, unless the column has been given another agent since."""
        board = self._board
        if (step := board.open_step(task, "column")) and step.assignee_id == agent.id:
            board.change(step, body=column.instructions)
            return step
        if step:
            board.drop(step)
        return board.add_step(
            task,
            "column",
            f"{column.name}: {task.title}",
            body=column.instructions,
            on_stage=column.stage,
            assignee=agent.name,
            assignee_id=agent.id,
            highest_mode=capped("ask", task.highest_mode) if asks_first else task.highest_mode,
        )
