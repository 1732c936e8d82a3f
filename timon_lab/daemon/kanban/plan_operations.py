from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.plan_cards import PlannedTasks
from timon_lab.model.requests import PlanResult

from .kanban import Kanban


class PlanOperations:
    def __init__(self, kanban: Kanban) -> None:
        self._missions, self._plans = kanban.missions, kanban.plans

    @operation("ask.plan", right="kanban:write", callers="agents", featured=True)
    async def propose(
        self,
        caller: Principal,
        project: Label,
        tasks: PlannedTasks,
        summary: Annotated[str, Field(max_length=2000)] = "",
    ) -> PlanResult:
        """Propose tasks for a project's board, and wait. The user edits and accepts them, or rejects them.

        Accepted tasks start by themselves, side by side unless one comes `after` another. A code task is
        coded, reviewed and merged, so plan no tasks for that. `project_list` on `timon` names the projects.
        """
        conversation = await self._missions.conversation(caller.mission_id or "")
        return await conversation.asking.propose(self._plans.proposal(caller, project, summary, tasks))
