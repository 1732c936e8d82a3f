import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.core.arguments import FileText, FolderPath, Label, PipedText
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import (
    Agent,
    Doc,
    DocInfo,
    FileMatch,
    MemoryScope,
    NameCheck,
    PermissionMode,
    SkillDelivery,
)
from timon_lab.model.errors import TimonError

from .directory import Agents
from .docs import DocFolder
from .files import find_files
from .names import name_problem, nearest_name

DEFAULT_PROMPT = "Help the user with the work in your working folder.\n"
SETTINGS = Agent.model_fields.keys() - {"name"}
Description = Annotated[str, Field(max_length=2000)]


def _settings(caller: Principal, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that were given and are settings, if the caller may set them."""
    settings = {name: value for name, value in arguments.items() if name in SETTINGS and value is not None}
    widens = settings.get("allowed_tools") or settings.get("permission_mode") == "bypass"
    if widens and "agents:privileged-config" not in caller.rights:
        raise TimonError(
            "forbidden", "Allowed tools and the bypass mode need the right agents:privileged-config."
        )
    return settings


class AgentOperations:
    def __init__(self, agents: Agents, retire: Callable[[Agent], Awaitable[None]]) -> None:
        self._agents = agents
        self._retire = retire

    @operation("agent.create", right="agents:manage", writes=True)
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
        skill_delivery: SkillDelivery | None = None,
        permission_mode: PermissionMode | None = None,
        allowed_tools: list[str] | None = None,
        denied_tools: list[str] | None = None,
        role: Label | None = None,
        project: Label | None = None,
        reports_to: str | None = None,
        memory_scope: MemoryScope | None = None,
        temporary: bool | None = None,
        needs_repository: bool | None = None,
        list_open_tasks: bool | None = None,
        global_instructions: bool | None = None,
        exist_ok: bool = False,
    ) -> Agent:
        """Save a new agent. Nothing runs until it is sent a message.

        `cwd` is its working folder and `prompt` becomes its system-prompt.md. The backend defaults to the
        first one installed, and the permission mode to `ask`. With `exist_ok`, an agent of that name gets
        the settings that are given, so that a notebook can be run again.
        """
        settings = _settings(caller, locals())
        if exist_ok and name in self._agents.names():
            return await self._agents.update(name, prompt, settings)
        return await self._agents.create(
            name, caller.account, DEFAULT_PROMPT if prompt is None else prompt, settings
        )

    @operation("agent.update", right="agents:manage", writes=True)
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
        skill_delivery: SkillDelivery | None = None,
        permission_mode: PermissionMode | None = None,
        allowed_tools: list[str] | None = None,
        denied_tools: list[str] | None = None,
        role: Label | None = None,
        project: Label | None = None,
        reports_to: str | None = None,
        memory_scope: MemoryScope | None = None,
        temporary: bool | None = None,
        needs_repository: bool | None = None,
        list_open_tasks: bool | None = None,
        global_instructions: bool | None = None,
    ) -> Agent:
        """Change the settings that are given. An empty string clears one.

        Permission settings apply at once, also to running missions. The others apply to new missions.
        """
        settings = _settings(caller, locals())
        return await self._agents.update(name, prompt, settings)

    @operation("agent.get", right="agents:read", callers="all", featured=True)
    async def get(self, caller: Principal, name: str) -> Agent:
        """Show an agent's settings."""
        return self._agents.named(name)

    @operation("agent.list", right="agents:read", callers="all", featured=True, aliases=("list",))
    async def list_all(self, caller: Principal) -> list[Agent]:
        """List the agents."""
        return self._agents.all()

    @operation("agent.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: str) -> None:
        """Delete an agent and end its processes. Its missions stay in history; its docs move to trash/."""
        await self._retire(await self._agents.delete(name))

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


class DocOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents = agents

    @operation("agent.doc.list", right="agents:read", callers="all", featured=True)
    async def list_all(self, caller: Principal, agent: str) -> list[DocInfo]:
        """List the Markdown docs that make up an agent's prompt."""
        return await asyncio.to_thread(DocFolder(self._agents.named(agent).folder).describe_all)

    @operation("agent.doc.get", right="agents:read", callers="all", featured=True)
    async def get(self, caller: Principal, agent: str, file: str) -> Doc:
        """Read one of an agent's docs, such as system-prompt.md."""
        return await asyncio.to_thread(DocFolder(self._agents.named(agent).folder).get, file)

    @operation("agent.doc.put", right="agents:manage", writes=True, callers="all")
    async def put(self, caller: Principal, agent: str, file: str, text: PipedText) -> DocInfo:
        """Create or replace one of an agent's docs. New missions get the new text."""
        return await asyncio.to_thread(self._writable(caller, agent).put, file, text)

    @operation("agent.doc.rm", right="agents:manage", writes=True, callers="all")
    async def remove(self, caller: Principal, agent: str, file: str) -> None:
        """Remove one of an agent's docs. system-prompt.md cannot be removed."""
        await asyncio.to_thread(self._writable(caller, agent).remove, file)

    def _writable(self, caller: Principal, name: str) -> DocFolder:
        agent = self._agents.named(name)
        if caller.kind == "agent" and caller.agent_id != agent.id:
            raise TimonError(
                "forbidden", f"{caller.name} may change only its own docs. Ask the user to do it."
            )
        return DocFolder(agent.folder)
