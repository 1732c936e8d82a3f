"""All that an agent has on its stages: settings, prompts, skills and grants, which four nouns keep."""

from timon_lab.daemon.agents.docs import stage_of_doc
from timon_lab.daemon.agents.stages import is_valid_for, known_stages, turn_limit
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.skills.scopes import stage_place
from timon_lab.model.agents import Agent
from timon_lab.model.stages import (
    AUDITOR,
    CHAT,
    AgentStage,
    StageInfo,
    StageSettings,
    audited_by,
    auditor_of,
    is_auditor,
)


def _summary(row: AgentStage) -> str:
    own = row.settings
    parts = [
        "prompt file missing" if row.prompt_missing else None,
        "audited" if own.audited else None,
        " ".join(filter(None, [own.backend, own.model])),
        *(f"{'without ' * (mode == 'exclude')}skill {skill}" for skill, mode in sorted(row.skills.items())),
        *(f"without skill {skill}" for skill in own.system_skills_off),
        *(f"{'without ' * (not it.groups and not it.tools)}server {it.server}" for it in row.servers),
    ]
    return ", ".join(filter(None, parts))


def holds_something(row: AgentStage) -> bool:
    return bool(row.prompt or row.skills or row.servers or row.settings != StageSettings())


class AgentStages:
    def __init__(self, around: Surroundings) -> None:
        self._agents, self._skills, self._servers = around.agents, around.skills, around.tool_servers

    async def rows(self, agent: Agent, *more: str) -> dict[str, AgentStage]:
        """Every stage there is, and each that the agent has something on, with their auditors last."""
        docs, grants = self._agents.docs, self._servers.attachments
        known, lost = known_stages(self._agents.projects.all()), await docs.lost(agent)
        names = [*(doc.name for doc in await docs.look(agent)), *lost]
        prompts = {stage: name for name in names if (stage := stage_of_doc(name))}
        skills, servers = self._skills.attachments.by_stage(agent.id), grants.by_stage(agent.id)
        audited = [auditor_of(stage) for stage, own in agent.stage_settings.items() if own.audited]
        used = sorted({*agent.stages, *agent.stage_settings, *prompts, *skills, *servers, *audited, *more})

        def row(stage: str) -> AgentStage:
            base = audited_by(stage)
            info = known.get(base) or StageInfo(stage=base, title=base, kind="column")
            valid = not base or (base in known and is_valid_for(agent, base))
            if is_auditor(stage):
                title = f"Auditor of {info.title}" if base else "Auditor"
                info = StageInfo(stage=stage, title=title, kind="auditor", projects=info.projects)
            found = AgentStage(
                **dict(info),
                valid=valid,
                settings=agent.stage_settings.get(stage, StageSettings()),
                turn_limit=turn_limit(agent, stage),
                prompt=prompts.get(stage),
                prompt_missing=prompts.get(stage) in lost,
                skills=dict(skills.get(stage, {})),
                servers=[it.shown(server.name) for server, it in grants.by_name(servers.get(stage, {}))],
            )
            if not valid and (holds_something(found) or stage in agent.stages):
                found.orphaned = (
                    "It is no longer among its stages." if base in known else "No board has this column."
                )
            found.summary = _summary(found)
            return found

        rows = map(row, sorted(dict.fromkeys([*known, AUDITOR, *used]), key=is_auditor))
        return {each.stage: each for each in rows}

    async def change(self, caller: Principal, agent: Agent, stage: str, changes: dict[str, object]) -> None:
        saved = self._agents.with_id(agent.id).stage_settings
        own = saved.get(stage, StageSettings()).model_copy(update=changes)
        await self._agents.update(caller, agent.name, {"stage_settings": saved | {stage: own}})

    async def clear(self, caller: Principal, agent: Agent, row: AgentStage) -> None:
        """A prompt's versions stay, and so does the history of the settings."""
        if row.prompt:
            await self._agents.docs.remove(caller, agent, row.prompt)
        await self._skills.attachments.clear(stage_place(agent.id, row.stage))
        async with self._servers.changing:
            await self._servers.attachments.replace(agent.id, {}, row.stage)
        await self._servers.relay.prune()
        if row.stage in agent.stage_settings:
            await self.change(caller, agent, row.stage, dict(StageSettings()))

    async def unlist(self, caller: Principal, agent: Agent, stages: list[str]) -> None:
        # An empty list would open every stage to it.
        if (kept := [each for each in agent.stages if each not in stages]) != agent.stages:
            await self._agents.update(caller, agent.name, {"stages": kept or [CHAT]})
