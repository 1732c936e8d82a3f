"""Adding columns to a project's board."""

from typing import Annotated, Any, get_args

from pydantic import Field

from timon_lab.daemon.agents.credentials import refuse_credentials
from timon_lab.daemon.agents.stages import require_valid_for, slug, well_formed
from timon_lab.daemon.core.arguments import FileText, Label, Ordinal
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Project
from timon_lab.model.stages import AUDITOR, BUILT_IN_STAGES, Column, ColumnPlace
from timon_lab.model.tasks import TaskStatus

from .intake import plain_text
from .kanban import Kanban
from .work import Work

MOST_COLUMNS = 12
RESERVED = (*get_args(TaskStatus), *BUILT_IN_STAGES, "pick", "column", "audit", AUDITOR)
Instructions = Annotated[FileText, Field(max_length=20_000)]


def _checked_name(name: str, others: list[Column]) -> str:
    if not (line := " ".join(plain_text(name).split())).isprintable() or len(line) > 60:
        raise TimonError("invalid", "A column's name is one line of up to 60 characters. Shorten it.")
    if (stage := well_formed(slug(line) or line)) in RESERVED:
        raise TimonError("invalid", f"{line} is one of Timon's own columns or stages. Choose another name.")
    if taken := next((each for each in others if stage in (each.stage, slug(each.name))), None):
        raise TimonError("conflict", f"The column {taken.name} goes by that name already. Choose another.")
    return line


def _arranged(columns: list[Column], column: Column, position: int | None) -> list[Column]:
    """`position` counts among those on its side of the work."""
    side = [each.stage for each in columns if each.place == column.place]
    present = side.index(column.stage) + 1 if column.stage in side else len(side) + 1
    others = [each for each in columns if each.stage != column.stage]
    beside = [each for each in others if each.place == column.place]
    beside.insert((position or present) - 1, column)
    return sorted([*(it for it in others if it not in beside), *beside], key=lambda it: it.place == "after")


class ColumnOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._kanban, self._columns = kanban, kanban.columns
        self._agents = kanban.missions.around.agents
        self._projects = self._agents.projects

    @operation("column.list", right="kanban:read", callers="all")
    async def list_all(self, caller: Principal, project: Label) -> list[Column]:
        """List the columns that a project has added to its board, from left to right."""
        return [self._shown(each) for each in self._projects.named(project).columns]

    @operation("column.add", right="agents:manage", writes=True)
    async def add(
        self,
        caller: Principal,
        project: Label,
        name: Label,
        *,
        agent: Label | None = None,
        runs_agent: bool | None = None,
        instructions: Instructions | None = None,
        place: ColumnPlace | None = None,
        position: Ordinal | None = None,
        automatic: bool | None = None,
        exist_ok: bool = False,
    ) -> Column:
        """Add a column to a project's board, `after` the work (the default) or `before` it.

        With an `agent`, a task that enters it starts that agent with the `instructions`, and moves on when it
        succeeds. `runs_agent` alone leaves the choice to each task. Every task that passes its review enters
        an `automatic` column before its merge. With `exist_ok`, a column of that name is changed instead.
        """
        given = locals().copy()
        async with self._projects.changing:
            found = self._projects.named(project)
            same = next((each for each in found.columns if slug(each.name) == slug(name)), None)
            if exist_ok and same:
                return await self._save(found, same, given)
            if len(found.columns) >= MOST_COLUMNS:
                raise TimonError("quota", f"A board takes {MOST_COLUMNS} columns at most. Delete one first.")
            title = _checked_name(name, found.columns)
            return await self._save(found, Column(name=title, stage=slug(title)), given)

    @operation("column.update", right="agents:manage", writes=True)
    async def update(
        self,
        caller: Principal,
        project: Label,
        name: Label,
        *,
        new_name: Label | None = None,
        agent: Label | None = None,
        runs_agent: bool | None = None,
        instructions: Instructions | None = None,
        place: ColumnPlace | None = None,
        position: Ordinal | None = None,
        automatic: bool | None = None,
    ) -> Column:
        """Change what is given of a column. An empty `agent` clears it. Runs that are under way go on.

        A renamed column keeps its stage, and so what agents have on it.
        """
        given = locals().copy()
        async with self._projects.changing:
            found = self._projects.named(project)
            column = self._columns.named(found.name, name)
            if new_name is not None:
                others = [each for each in found.columns if each is not column]
                column = column.model_copy(update={"name": _checked_name(new_name, others)})
            return await self._save(found, column, given)

    @operation("column.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, project: Label, name: Label) -> None:
        """Delete a column. Its cards go to the backlog with their work, and its runs are stopped.

        What agents have on its stage is kept, flagged as orphaned, until `agent.stage.clean` removes it.
        """
        async with self._projects.changing:
            found = self._projects.named(project)
            column = self._columns.named(found.name, name)
            kept = [each for each in found.columns if each is not column]
            # Before it goes, so that none of its cards moves on, and after, for any that entered meanwhile.
            await self._vacate(found, column)
            await self._projects.save(found.name, found.model_copy(update={"columns": kept}))
            await self._vacate(found, column)

    def _cards(self, project: Project, column: Column) -> list[Work]:
        place = (project.name.lower(), column.stage)
        return [each for each in self._kanban.board.open.values() if (each.project_key, each.column) == place]

    async def _vacate(self, project: Project, column: Column) -> None:
        for task in self._cards(project, column):
            async with self._kanban.dispatcher.steering(task):
                await self._kanban.steering.evict(task, column)

    async def _save(self, project: Project, column: Column, given: dict[str, Any]) -> Column:
        changes = {key: given[key] for key in ("runs_agent", "place", "automatic") if given[key] is not None}
        if given["instructions"] is not None:
            refuse_credentials("The instructions", given["instructions"])
            changes["instructions"] = plain_text(given["instructions"])
        if given["agent"] is not None:
            changes["agent"] = None
        if name := (given["agent"] or "").strip():
            require_valid_for(agent := self._agents.named(name), column.stage)
            changes = {"runs_agent": True} | changes | {"agent": agent.id}
        changed = column.model_copy(update=changes)
        if changed.automatic and changed.place == "before":
            raise TimonError("invalid", "Only a column after the work can be automatic. Drop one of the two.")
        if changed.place != column.place and self._cards(project, column):
            raise TimonError("conflict", f"{column.name} holds cards. Move them out before it changes sides.")
        columns = _arranged(project.columns, changed, given["position"])
        await self._projects.save(project.name, project.model_copy(update={"columns": columns}))
        return self._shown(changed)

    def _shown(self, column: Column) -> Column:
        return column.model_copy(update={"agent": self._agents.name_of(column.agent)})
