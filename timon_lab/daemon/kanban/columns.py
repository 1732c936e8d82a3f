"""The columns that projects add to their boards, and a card's way into and out of them."""

from collections.abc import Mapping

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import require_valid_for, slug
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import Column

from .board import Board
from .options import places_of
from .pipeline import route_of
from .work import UNBLOCKED, Ending, Work

UNFINISHED = (None, "prepare", "work", "rework")


class Columns:
    """Their agents are by ID."""

    def __init__(self, board: Board, agents: Agents) -> None:
        self._board, self._agents = board, agents

    def of(self, project: str | None) -> list[Column]:
        return found.columns if (found := self._agents.projects.find(project)) else []

    def named(self, project: str | None, name: str) -> Column:
        if project is None:
            raise TimonError("invalid", "Columns belong to a project, and this task has none.")
        columns, wanted = self.of(project), slug(name)
        titled = (each for each in columns if slug(each.name) == wanted)
        if found := next(titled, None) or next((each for each in columns if each.stage == wanted), None):
            return found
        names = ", ".join(each.name for each in columns)
        hint = f" It has: {names}." if names else " `timon column add` makes one."
        raise TimonError("not_found", f"The board of {project} has no column {one_line(name, 60)!r}.{hint}")

    def holding(self, task: Work) -> Column | None:
        return next((each for each in self.of(task.project) if each.stage == task.column), None)

    def agent_for(self, task: Work, column: Column) -> Agent | None:
        """The task's own choice, or else the column's. None where no agent is to run."""
        if not column.runs_agent or task.type == "todo":
            return None
        if chosen := task.column_agent_ids.get(column.stage):
            return self._agents.find(self._agents.name_of(chosen) or task.column_agents[column.stage])
        return self._agents.find(self._agents.name_of(column.agent))

    def choices(self, task: Work, names: Mapping[str, str]) -> dict[str, dict[str, str]]:
        """The task's fields with these agents for these columns. An empty name goes back to the column's."""
        shown, ids = dict(task.column_agents), dict(task.column_agent_ids)
        for label, name in names.items():
            column = self.named(task.project, label)
            shown.pop(column.stage, None)
            ids.pop(column.stage, None)
            if not name.strip():
                continue
            if not column.runs_agent or task.type == "todo":
                why = "A to-do starts no agent" if column.runs_agent else f"{column.name} runs no agent"
                raise TimonError("invalid", f"{why}. Leave the agent out.")
            require_valid_for(agent := self._agents.named(name.strip()), column.stage)
            shown[column.stage], ids[column.stage] = agent.name, agent.id
        return {"column_agents": shown, "column_agent_ids": ids}

    def require_may_enter(self, task: Work, column: Column) -> None:
        if column.place in places_of(task):
            return
        why = "it is merged with its group, or its attempts are not decided"
        if task.ended or task.landed:
            why = "it has ended, or its work is merged"
        raise TimonError("conflict", f"{task.label} cannot enter {column.name}: {why}.")

    def enter(self, task: Work, column: Column) -> None:
        """It is ready if an agent is to run, and else rests there. A card that is being driven goes on."""
        status = "running" if task.status == "running" else "ready"
        if self.agent_for(task, column) is None:
            status = "backlog"
            if column.runs_agent and task.type != "todo":
                self._board.say(
                    task,
                    f"Nothing was started: no agent is set for {column.name}. Assign one to this task, "
                    "or give the column one and move the card there again.",
                )
        there = {"column": column.stage, "column_place": column.place, "ended_at": None}
        self._board.change(task, status=status, **there, **UNBLOCKED)

    def enter_due(self, task: Work) -> None:
        """Between a passed review and the merge."""
        if task.column or task.step != "approval" or "review" not in route_of(task):
            return
        wanted = (it for it in self.of(task.project) if it.automatic or it.stage == task.sent_back_by)
        if column := next((each for each in wanted if each.stage not in task.visited), None):
            self.enter(task, column)

    def leave(self, task: Work, *, passed: bool = False) -> None:
        """With `passed`, this round's work need not come back to the column."""
        if task.column is None:
            return
        if passed and task.step not in UNFINISHED:
            self._board.change(task, visited=[*task.visited, task.column])
        for step in self._board.steps(task):
            if step.type == "column" and not step.ended:
                self._board.drop(step)
        self._board.change(task, column=None, column_place=None)

    def move_on(self, task: Work) -> None:
        """To the next column on the same side of the work, or else along its pipeline."""
        side = [each for each in self.of(task.project) if each.place == task.column_place]
        stages = [each.stage for each in side]
        if later := side[stages.index(task.column) + 1 :] if task.column in stages else []:
            self.leave(task, passed=True)
            self.enter(task, later[0])
        else:
            self.finish(task)

    def finish(self, task: Work) -> None:
        """A card that was moved past its work keeps what the columns did as all of it."""
        untouched = (task.step, task.mission_id, task.ending, task.feedback) == ("work", None, None, None)
        if task.column_place == "after" and untouched:
            results = [it.result for it in self._board.steps(task) if it.type == "column" and it.result]
            self._board.change(task, ending=Ending(audited=True), result=results[-1] if results else None)
        self.leave(task, passed=True)
