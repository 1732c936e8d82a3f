"""The operations on an agent that concern its missions too."""

import asyncio
from collections.abc import Awaitable, Callable

from timon_lab.daemon.agents.trash import Trash
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, References
from timon_lab.model.automations import RenamedAgent
from timon_lab.model.backends import Check
from timon_lab.model.errors import TimonError
from timon_lab.model.multichats import MultichatTemplate

from .finding import Selection
from .readiness import readiness
from .supervisor import Missions


class AgentMissionOperations:
    def __init__(
        self,
        missions: Missions,
        templates: Callable[[], Awaitable[list[MultichatTemplate]]],
        open_tasks: Callable[[Agent], int],
        follow_in_filters: Callable[[Principal, str, str], Awaitable[list[str]]],
        flows_naming: Callable[[Agent], tuple[list[str], list[str]]],
        automations: Callable[[Principal, Agent], list[str]],
    ) -> None:
        self._flows_naming = flows_naming
        self._open_tasks, self._follow_in_filters = open_tasks, follow_in_filters
        self._automations = automations
        self._missions, self._around, self._agents = missions, missions.around, missions.around.agents
        self._templates, self._trash = templates, Trash(missions.around.agents)
        self._renaming = asyncio.Lock()

    @operation("agent.check", right="agents:read", callers="all")
    async def check(self, caller: Principal, name: str, *, sign_in: bool = True) -> list[Check]:
        """Check that an agent can run: backend, sign-in or key, prompt, folder and stages, each with its fix.

        Checking the `sign_in` starts the CLI, which takes a few seconds and calls no model.
        """
        return await readiness(self._around, self._agents.named(name), caller.account, sign_in)

    @operation("agent.rename", right="agents:manage", writes=True, callers="all")
    async def rename(self, caller: Principal, name: str, new_name: str) -> RenamedAgent:
        """Rename an agent. It keeps its folder, docs and memory, and all that points at it follows.

        A trigger's filter that spells the whole name is rewritten. One that only may match it is left, and
        its trigger is in `triggers_to_check`. Refused while one of its missions runs.
        """
        async with self._renaming:
            agent = self._agents.named(name)
            self._agents.require_orchestrates(caller, agent, "rename")
            if new_name == agent.name:
                return RenamedAgent(**dict(agent))
            if running := self._missions.running_for(agent):
                raise TimonError(
                    "conflict",
                    f"{agent.name} cannot be renamed while its mission {running[0]} runs. "
                    f"Wait for the turn's end, or run `timon stop-all --agent {agent.name}`.",
                )
            renamed = await self._agents.rename(caller, agent, new_name)
            await self._missions.follow_rename(renamed, agent.name)
            doubtful = await self._follow_in_filters(caller, agent.name, renamed.name)
        return RenamedAgent(**dict(renamed), triggers_to_check=doubtful)

    @operation("agent.delete", right="agents:manage", writes=True, callers="all")
    async def delete(self, caller: Principal, name: str) -> None:
        """Move an agent to the trash, end its processes and drop its remembered answers. Missions stay."""
        await self._missions.retire(await self._trash.put(caller, name))
        await self._trash.expire()

    @operation("agent.references", right="agents:read", callers="all")
    async def references(self, caller: Principal, name: str) -> References:
        """Show what names an agent, and would be touched by deleting it."""
        agent, others = self._agents.named(name), self._agents.all()
        visible = await Selection.of(caller, self._around, agent=agent.name)
        pipelines, workflows = self._flows_naming(agent)
        return References(
            templates=[each.name for each in await self._templates() if agent.name in each.agents],
            reports=[each.name for each in others if each.reports_to == agent.name],
            listed_by=[each.name for each in others if agent.name in (each.orchestrates or ())],
            pinned_in=[each.name for each in self._agents.projects.all() if agent.id in each.pinned.values()],
            columns=[
                f"{project.name}: {column.name}"
                for project in self._agents.projects.all()
                for column in project.columns
                if column.agent == agent.id
            ],
            pipelines=pipelines,
            workflows=workflows,
            automations=self._automations(caller, agent),
            tasks=self._open_tasks(agent),
            missions=(await self._around.store.read(visible.summary)).missions,
            running_missions=len(self._missions.running_for(agent)),
            trash_days=await self._trash.days(),
        )
