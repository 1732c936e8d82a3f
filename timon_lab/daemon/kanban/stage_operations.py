"""What an agent has on one stage, and its auditor."""

import asyncio
from typing import Annotated, Any, Literal

from pydantic import Field

from timon_lab.daemon.agents.directory import require_own
from timon_lab.daemon.agents.docs import SYSTEM_PROMPT, DocFolder
from timon_lab.daemon.agents.stages import known_stages, require_valid_for, stage_named
from timon_lab.daemon.core.arguments import FileText, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.prompt.builder import AUDITOR_PROMPT
from timon_lab.daemon.skills.library import COMES_WITH
from timon_lab.daemon.skills.scopes import stage_place
from timon_lab.daemon.toolservers.attachments import Grants
from timon_lab.daemon.toolservers.grants import Grant
from timon_lab.model.agents import Agent, Doc
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import ServerGrant
from timon_lab.model.skills import AttachmentMode
from timon_lab.model.stages import (
    AUDITOR,
    MOST_TURNS,
    AgentStage,
    StageInfo,
    StageSettings,
    audited_by,
    auditor_of,
    is_auditor,
    prompt_file,
)

from .agent_stages import AgentStages, holds_something

Turns = Annotated[int, Field(ge=0, le=MOST_TURNS)]


class StageOperations:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._agents, self._stages = around, around.agents, AgentStages(around)
        self._skills, self._servers = around.skills, around.tool_servers
        self._changing = asyncio.Lock()

    @operation("stage.list", right="agents:read", callers="all")
    async def known(self, caller: Principal) -> list[StageInfo]:
        """List the stages that an agent can run on: chat, mention, the pipeline's steps and the columns."""
        return list(known_stages(self._agents.projects.all()).values())

    @operation("agent.stage.list", right="agents:read", callers="all", aliases=("agent stages",))
    async def list_all(self, caller: Principal, agent: str) -> list[AgentStage]:
        """Show what an agent and its auditor have on each stage, and what of it is orphaned."""
        return list((await self._stages.rows(self._agents.named(agent))).values())

    @operation("agent.stage.set", right="agents:manage", writes=True)
    async def set_stage(
        self,
        caller: Principal,
        agent: str,
        stage: Label,
        *,
        max_turns: Turns | None = None,
        skills: dict[str, AttachmentMode] | None = None,
        servers: list[ServerGrant] | None = None,
        system_skills_off: list[str] | None = None,
        confirm: bool = False,
    ) -> AgentStage:
        """Change what is given of an agent on one stage, which may be `auditor` or `auditor.STAGE`.

        `max_turns` limits its model turns for a message; 0 goes back to the default. `skills` and `servers`
        replace all that the stage has of its own. Switching a system skill off needs `confirm`.
        """
        async with self._changing:
            found, stage = self._find(caller, agent, stage)
            changes: dict[str, Any] = {} if max_turns is None else {"max_turns": max_turns or None}
            if system_skills_off is not None:
                changes["system_skills_off"] = self._switched_off(found, stage, system_skills_off, confirm)
            grants = None if servers is None else self._grants(servers)
            if skills is not None:
                await self._attach(found, stage, {key.strip().lower(): it for key, it in skills.items()})
            if grants is not None:
                await self._grant(found, stage, grants)
            await self._stages.change(caller, found, stage, changes)
        return await self._row(found, stage)

    @operation("agent.auditor.set", right="agents:manage", writes=True)
    async def set_auditor(
        self,
        caller: Principal,
        agent: str,
        stage: Label | None = None,
        *,
        on: bool | None = None,
        backend: Label | None = None,
        model: Label | None = None,
        max_turns: Turns | None = None,
    ) -> AgentStage:
        """Have an auditor judge an agent's runs on a `stage`, or, with no stage, set the auditor's defaults.

        It runs on the agent's backend and key, or on another `backend` with that one's default profile.
        An empty value, or 0 turns, goes back to the default.
        """
        if stage is None and on is not None:
            raise TimonError("invalid", "An auditor is switched on or off for one stage. Name it.")
        changes: dict[str, Any] = {} if max_turns is None else {"max_turns": max_turns or None}
        async with self._changing:
            found, own = self._find(caller, agent, auditor_of(stage))
            if backend is not None:
                name = self._judging_backend(backend.strip().lower()) if backend.strip() else None
                if name != found.stage_settings.get(own, StageSettings()).backend:
                    changes |= {"backend": name, "model": None}
            if model is not None:
                changes["model"] = model.strip() or None
            await self._stages.change(caller, found, own, changes)
            if stage is not None:
                await self._stages.change(caller, found, audited_by(own), {"audited": on is not False})
        return await self._row(found, own)

    @operation("agent.stage.prompt.put", right="agents:manage", writes=True)
    async def put_prompt(
        self, caller: Principal, agent: str, stage: Label, *, text: FileText | None = None
    ) -> Doc:
        """Give a stage its own prompt, prompts/STAGE.md, which takes the place of system-prompt.md there.

        With no `text` it starts as a copy of the prompt that it replaces. It is a doc like any other.
        """
        found, stage = self._find(caller, agent, stage)
        folder, name = DocFolder(found.folder), prompt_file(stage)
        if text is None:
            general = prompt_file(AUDITOR) if is_auditor(stage) else SYSTEM_PROMPT
            source = await asyncio.to_thread(lambda: folder.find(name) or folder.find(general))
            text = source.text if source else AUDITOR_PROMPT if is_auditor(stage) else ""
        await self._agents.save_doc(caller, found, name, text)
        return await self._agents.docs.get(found, name)

    @operation("agent.stage.prompt.rm", right="agents:manage", writes=True)
    async def remove_prompt(self, caller: Principal, agent: str, stage: Label) -> None:
        """Delete a stage's own prompt, which brings back the general one. Its versions stay."""
        stage = stage_named(stage, self._agents.projects.all(), or_gone=True)
        await self._agents.docs.remove(caller, self._changeable(caller, agent), prompt_file(stage))

    @operation("agent.stage.copy", right="agents:manage", writes=True)
    async def copy(
        self,
        caller: Principal,
        agent: str,
        stage: Label,
        what: Literal["skills", "servers"],
        *,
        to: list[Label] | None = None,
    ) -> list[AgentStage]:
        """Copy one stage's own skills or MCP grants over those of the agent's other stages, or of some."""
        async with self._changing:
            found, stage = self._find(caller, agent, stage)
            rows = (await self._stages.rows(found)).values()
            peers = (it.stage for it in rows if it.valid and is_auditor(it.stage) == is_auditor(stage))
            named = [self._find(caller, agent, each)[1] for each in to] if to else peers
            for other in (targets := [each for each in named if each != stage]):
                if what == "skills":
                    modes = self._skills.attachments.at(stage_place(found.id, stage))
                    await self._skills.attachments.replace(stage_place(found.id, other), modes)
                else:
                    await self._grant(found, other, self._servers.attachments.of(found.id, stage))
        return [each for each in await self.list_all(caller, agent) if each.stage in targets]

    @operation("agent.stage.clean", right="agents:manage", writes=True)
    async def clean(self, caller: Principal, agent: str, stage: Label | None = None) -> list[AgentStage]:
        """Remove what an agent has on orphaned stages, or all that it has on one `stage`, and list it.

        The versions of its prompts stay, and can be restored.
        """
        async with self._changing:
            found = self._changeable(caller, agent)
            wanted = stage and stage_named(stage, self._agents.projects.all(), or_gone=True)
            rows = [
                each
                for each in (await self._stages.rows(found)).values()
                if (wanted in (each.stage, audited_by(each.stage)) if wanted else each.orphaned)
                and (each.orphaned or holds_something(each))
            ]
            for row in rows:
                await self._stages.clear(caller, found, row)
            await self._stages.unlist(caller, found, [each.stage for each in rows if each.orphaned])
        return rows

    def _changeable(self, caller: Principal, agent: str) -> Agent:
        require_own(caller, found := self._agents.named(agent))
        return found

    def _find(self, caller: Principal, agent: str, name: str) -> tuple[Agent, str]:
        found, stage = self._changeable(caller, agent), stage_named(name, self._agents.projects.all())
        if base := audited_by(stage):
            require_valid_for(found, base)
        return found, stage

    async def _row(self, agent: Agent, stage: str) -> AgentStage:
        return (await self._stages.rows(self._agents.with_id(agent.id), stage))[stage]

    def _judging_backend(self, name: str) -> str:
        if not (backend := self._around.backends.allowed(name).describe()).capabilities.tools:
            raise TimonError(
                "invalid", f"{backend.title} has no tools, so it cannot give a verdict. Choose another."
            )
        return backend.name

    def _switched_off(self, agent: Agent, stage: str, given: list[str], confirm: bool) -> list[str]:
        skills = sorted({each.strip().lower() for each in given} - {""})
        before = agent.stage_settings[stage].system_skills_off if stage in agent.stage_settings else []
        for skill in (each for each in skills if each not in before):
            if is_auditor(stage):
                raise TimonError("invalid", "An auditor keeps its system skills. Name the agent's own stage.")
            if skill not in COMES_WITH:
                raise TimonError(
                    "not_found", f"{skill!r} is none of the system skills: {', '.join(COMES_WITH)}."
                )
            if not confirm:
                raise TimonError(
                    "conflict",
                    f"Without {skill}, {agent.name} is not told the rules for {COMES_WITH[skill]} on "
                    f"{stage}, and may break them. Pass `confirm` to switch it off all the same.",
                )
        return skills

    def _grants(self, given: list[ServerGrant]) -> Grants:
        named = self._servers.catalogue.named
        return {named(each.server).id: Grant.of(each.groups, each.tools, each.without) for each in given}

    async def _grant(self, agent: Agent, stage: str, grants: Grants) -> None:
        async with self._servers.changing:
            await self._servers.attachments.replace(agent.id, grants, stage)
        await self._servers.relay.prune()

    async def _attach(self, agent: Agent, stage: str, modes: dict[str, AttachmentMode]) -> None:
        skills, place = self._skills, stage_place(agent.id, stage)
        async with skills.changing:
            await skills.refresh()
            skills.require([each for each in modes if each not in skills.attachments.at(place)])
            await skills.attachments.replace(place, modes)
