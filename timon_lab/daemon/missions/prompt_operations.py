"""What an agent would be told, what a mission was told, and going on when the two have come apart."""

import asyncio

from timon_lab.daemon.agents.operations import DEFAULT_PROMPT
from timon_lab.daemon.agents.settings import Kilobytes
from timon_lab.daemon.agents.stages import stage_named
from timon_lab.daemon.agents.trial import new_agent, tried
from timon_lab.daemon.core.arguments import FileText, FolderPath, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.prompt.archive import PromptArchive
from timon_lab.daemon.prompt.comparison import compare, outdated_items
from timon_lab.daemon.prompt.kept import BuiltPrompt
from timon_lab.daemon.skills.library import system_skills_on
from timon_lab.model.agents import Agent, LargeReads, MemoryScope, SkillDelivery
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission
from timon_lab.model.prompt import Injection, InjectionChange, PromptStatus

from .rows import select_mission
from .sight import require_sees
from .surroundings import Surroundings

UNREAD = {"reads": 0, "missions_read": 0, "missions_offered": 0}
READS = f"SELECT skill, {', '.join(UNREAD)} FROM main.skill_stats WHERE agent_id = ? AND measured"
RENEWED_AS = "SELECT arg_max(id, started_at) AS id FROM store.missions WHERE previous_id = ?"


class PromptOperations:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._archive = PromptArchive(around.home, around.store, around.vault)

    @operation("agent.injections", right="agents:read")
    async def of_agent(
        self,
        caller: Principal,
        agent: Label,
        *,
        stage: Label | None = None,
        unsaved: bool = False,
        prompt: FileText | None = None,
        cwd: FolderPath | None = None,
        backend: str | None = None,
        profile: Label | None = None,
        role: Label | None = None,
        project: Label | None = None,
        global_instructions: bool | None = None,
        memory_scope: MemoryScope | None = None,
        skill_delivery: SkillDelivery | None = None,
        denied_tools: list[str] | None = None,
        large_reads: LargeReads | None = None,
        large_read_kb: Kilobytes | None = None,
    ) -> list[Injection]:
        """List, in order, all that an agent would be told if a mission started now. Tokens are estimates.

        That is in a chat, or on a `stage`, which may be `auditor.STAGE`. The settings that are given stand in
        for the saved ones, and nothing is saved. With `unsaved`, the agent need not exist yet.
        """
        agents = self._around.agents
        found = tried(new_agent(agents, caller, agent.lower()) if unsaved else agents.named(agent), locals())
        if unsaved and prompt is None:
            prompt = DEFAULT_PROMPT
        stage = stage and stage_named(stage, agents.projects.all())
        built = await self._build(found, stage, system_skills_on(stage), prompt)
        return await self._with_reads(found.id, built.items)

    @operation("mission.injections", right="missions:read")
    async def of_mission(self, caller: Principal, mission_id: str) -> list[Injection]:
        """List, in order, all that a mission was told before its first message. Tokens are estimates."""
        mission, given = await self._given(caller, mission_id)
        return await self._with_reads(mission.agent_id, given.items)

    @operation("prompt.compare", right="missions:read")
    async def compare(
        self, caller: Principal, mission_id: str, other_id: str | None = None
    ) -> list[InjectionChange]:
        """Compare what a mission was told with what another was, or with what its agent would be told now."""
        mission, before = await self._given(caller, mission_id)
        after = (await self._given(caller, other_id))[1] if other_id else await self._present(mission, before)
        return await asyncio.to_thread(compare, before.items, after.items)

    @operation("prompt.status", right="missions:read")
    async def status(self, caller: Principal, mission_id: str) -> PromptStatus:
        """Say whether an agent's prompt has changed since a mission started, which keeps the one it had.

        New pitfalls and a new digest do not count. `mission.renew` goes on with the present prompt.
        """
        mission, given = await self._given(caller, mission_id)
        try:
            changed = await asyncio.to_thread(outdated_items, given, await self._present(mission, given))
        except TimonError:  # No new mission could start, so there is none to offer.
            changed = []
        [renewal] = await self._around.store.rows(RENEWED_AS, [mission_id])
        return PromptStatus(outdated=bool(changed), changed=changed, renewed_as=renewal["id"])

    async def _given(self, caller: Principal, mission_id: str) -> tuple[Mission, BuiltPrompt]:
        mission = await self._around.store.read(lambda connection: select_mission(connection, mission_id))
        return require_sees(caller, mission), await self._archive.get(mission_id)

    async def _present(self, mission: Mission, given: BuiltPrompt) -> BuiltPrompt:
        if mission.origin == "reader":
            return given
        agent = self._around.agents.with_id(mission.agent_id)
        return await self._build(agent, mission.stage, await self._around.prompts.added_to(given))

    async def _build(
        self, agent: Agent, stage: str | None, added: tuple[str, ...] = (), unsaved_prompt: str | None = None
    ) -> BuiltPrompt:
        agent = self._around.profiles.resolve(agent, stage)
        backend = self._around.backends.get(agent.backend).describe()
        return await self._around.prompts.build(
            agent, backend, added, stage=stage, unsaved_prompt=unsaved_prompt
        )

    async def _with_reads(self, agent_id: str, items: list[Injection]) -> list[Injection]:
        if not any(item.measured for item in items):
            return items
        counts = {row.pop("skill"): row for row in await self._around.store.rows(READS, [agent_id])}
        return [it.model_copy(update=counts.get(it.key, UNREAD)) if it.measured else it for it in items]
