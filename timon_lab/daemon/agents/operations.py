import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import FileText, FolderPath, Label
from timon_lab.daemon.core.operations import Lesser, operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import (
    Agent,
    FileMatch,
    LargeReads,
    MemoryScope,
    NameCheck,
    PermissionMode,
    SkillDelivery,
)

from .directory import Agents
from .docs import SYSTEM_PROMPT, DocFolder
from .files import find_files
from .limits import require_permitted
from .names import name_problem, nearest_name
from .roles import Roles
from .settings import Kilobytes, settings_among, settings_of
from .stages import as_listed

DEFAULT_PROMPT = "Help the user with the work in your working folder.\n"
ONLY_PROFILES = Lesser("agents:profile", ("profile", "fallback_profile"))
Description = Annotated[str, Field(max_length=2000)]
TaskLimit = Annotated[int, Field(ge=0, le=1000)]
GiveSkills = Callable[[Principal, str, Sequence[str]], Callable[[Agent], Awaitable[None]]]
"""Raises unless the caller may give an agent of that name these skills. Returns what attaches them."""


class AgentOperations:
    def __init__(self, agents: Agents, roles: Roles, give_skills: GiveSkills) -> None:
        self._agents, self._roles, self._give_skills = agents, roles, give_skills
        self._creating = asyncio.Lock()

    @operation("agent.create", right="agents:manage", writes=True, callers="all")
    async def create(
        self,
        caller: Principal,
        name: str,
        *,
        cwd: FolderPath,
        prompt: FileText | None = None,
        backend: str | None = None,
        description: Description | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        profile: Label | None = None,
        fallback_profile: Label | None = None,
        large_reads: LargeReads | None = None,
        large_read_kb: Kilobytes | None = None,
        reader_backend: Label | None = None,
        reader_model: Label | None = None,
        skill_delivery: SkillDelivery | None = None,
        permission_mode: PermissionMode | None = None,
        launcher: Label | None = None,
        allowed_tools: list[str] | None = None,
        denied_tools: list[str] | None = None,
        role: Label | None = None,
        project: Label | None = None,
        reports_to: str | None = None,
        memory_scope: MemoryScope | None = None,
        temporary: bool | None = None,
        needs_repository: bool | None = None,
        stages: list[str] | None = None,
        list_open_tasks: bool | None = None,
        concurrent_tasks: TaskLimit | None = None,
        global_instructions: bool | None = None,
        skills: list[str] | None = None,
        exist_ok: bool = False,
    ) -> Agent:
        """Save a new agent. Nothing runs until it is sent a message.

        `cwd` is its working folder and `prompt` becomes its system-prompt.md. Settings that are not given
        come from its role; else the backend is the first one installed, and the permission mode `ask`.
        It is valid for the `stages` that are listed, or else for all. The `launcher` `sandbox` confines it.
        `skills` are attached in catalogue mode. With `exist_ok`, an agent of that name gets the settings
        that are given, so that a notebook can be run again.

        One that an agent creates reports to it, and has no right above its maker's.
        """
        given, agents = self._meant(name, settings_among(locals())), self._agents
        require_permitted(agents.policy, given)
        attach = self._give_skills(caller, name, skills or ())
        async with self._creating:
            if exist_ok and name in agents.names():
                agent = await agents.update(caller, name, given, prompt)
            else:
                actor = agents.actor(caller)
                home = agents.projects.find(given.get("project", actor and actor.agent.project))
                defaults = self._roles.defaults(role, home, given)
                settings = actor.bequest(defaults, given) if actor else defaults | given
                docs = {SYSTEM_PROMPT: DEFAULT_PROMPT if prompt is None else prompt}
                agent = await agents.create(caller, name, docs, settings)
        await attach(agent)
        return agent

    @operation("agent.duplicate", right="agents:manage", writes=True, callers="all")
    async def duplicate(
        self, caller: Principal, name: str, new_name: str, *, skills: list[str] | None = None
    ) -> Agent:
        """Copy an agent's settings, docs, stages, skills and MCP grants under a new name, and add `skills`.

        The copy has none of its memory, missions, secrets, remembered answers or pinned project roles.
        """
        agents, source = self._agents, self._agents.named(name)
        attach, settings = self._give_skills(caller, new_name, skills or ()), settings_of(source)
        if actor := agents.actor(caller):
            actor.require_outranks(source, "duplicate")
            actor.require_holds_all_of(source, new_name)
            settings = actor.bequest({}, settings | {"reports_to": actor.agent.name})
        await agents.docs.require_none_lost(source)
        docs = await asyncio.to_thread(DocFolder(source.folder).texts)
        copy = await agents.create(caller, new_name, docs, settings)
        for each in agents.belongings:
            await each.copy(source, copy)
        await attach(copy)
        return copy

    @operation("agent.update", right="agents:manage", writes=True, callers="all", lesser=ONLY_PROFILES)
    async def update(
        self,
        caller: Principal,
        name: str,
        *,
        cwd: FolderPath | None = None,
        prompt: FileText | None = None,
        backend: str | None = None,
        description: Description | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        profile: Label | None = None,
        fallback_profile: Label | None = None,
        large_reads: LargeReads | None = None,
        large_read_kb: Kilobytes | None = None,
        reader_backend: Label | None = None,
        reader_model: Label | None = None,
        skill_delivery: SkillDelivery | None = None,
        permission_mode: PermissionMode | None = None,
        launcher: Label | None = None,
        allowed_tools: list[str] | None = None,
        denied_tools: list[str] | None = None,
        role: Label | None = None,
        project: Label | None = None,
        reports_to: str | None = None,
        memory_scope: MemoryScope | None = None,
        temporary: bool | None = None,
        needs_repository: bool | None = None,
        stages: list[str] | None = None,
        list_open_tasks: bool | None = None,
        concurrent_tasks: TaskLimit | None = None,
        global_instructions: bool | None = None,
    ) -> Agent:
        """Change the settings that are given. An empty string clears one.

        Permission settings apply at once, also to running missions, and a launcher from the next turn. The
        others apply to new missions.
        An agent changes only those it orchestrates, and gives none a right above its own.
        To change only `profile` or `fallback_profile`, the right `agents:profile` is enough.
        """
        return await self._agents.update(caller, name, self._meant(name, settings_among(locals())), prompt)

    def _meant(self, name: str, given: dict[str, Any]) -> dict[str, Any]:
        if "stages" not in given:
            return given
        listed = agent.stages if (agent := self._agents.find(name)) else []
        return given | {"stages": as_listed(given["stages"], listed, self._agents.projects.all())}

    @operation("agent.get", right="agents:read", callers="all", featured=True)
    async def get(self, caller: Principal, name: str) -> Agent:
        """Show an agent's settings."""
        return self._agents.named(name)

    @operation("agent.list", right="agents:read", callers="all", featured=True, aliases=("list",))
    async def list_all(self, caller: Principal) -> list[Agent]:
        """List the agents."""
        return self._agents.all()

    @operation("agent.check_name", right="agents:read")
    async def check_name(self, caller: Principal, name: str) -> NameCheck:
        """Say whether a new agent could have this name."""
        taken = self._agents.names()
        if (problem := name_problem(name, taken)) is None:
            return NameCheck(ok=True)
        nearest = nearest_name(name)
        return NameCheck(ok=False, problem=problem.message, suggestion=None if nearest in taken else nearest)

    @operation("agent.files", right="missions:run")
    async def files(self, caller: Principal, name: str, query: str = "") -> list[FileMatch]:
        """Find files in an agent's working folder by part of their path."""
        paths = await asyncio.to_thread(find_files, Path(self._agents.named(name).cwd), query)
        return [FileMatch(path=path) for path in paths]
