import asyncio
from typing import Any

from timon_lab.daemon.core.arguments import FolderPath, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, AgentExport, ImportedAgent
from timon_lab.model.errors import TimonError

from .credentials import without_secrets
from .directory import Agents
from .docs import DocFolder
from .exports import MOST_CHARACTERS, parse, render
from .importing import ROLE_FIELDS, Import
from .roles import Roles
from .settings import settings_of


def _clean_docs(agent: Agent) -> dict[str, str]:
    return {name: without_secrets(text) for name, text in DocFolder(agent.folder).texts().items()}


class AgentTransferOperations:
    def __init__(self, agents: Agents, roles: Roles) -> None:
        self._agents, self._roles = agents, roles
        self._importing = asyncio.Lock()

    @operation("agent.export", right="agents:read")
    async def export(self, caller: Principal, names: list[str] | None = None) -> AgentExport:
        """Write some agents or all as one JSON document: settings, docs, skills and roles, no secrets."""
        named = {agent.name: agent for agent in map(self._agents.named, names or ())}
        if not (chosen := list(named.values()) or self._agents.all()):
            raise TimonError("not_found", "There is no agent to export. `timon agent create` makes one.")
        used = {(agent.role or "").lower() for agent in chosen}
        own_roles = [role for role in self._roles.all() if role.name in used and not role.builtin]
        roles = [role.model_dump(include={"name", *ROLE_FIELDS}) for role in own_roles]
        notes: list[str] = []
        entries = [await self._entry(agent, notes) for agent in chosen]
        return AgentExport(
            file_name=f"{chosen[0].name}.agent.json" if len(chosen) == 1 else "agents.json",
            agents=[agent.name for agent in chosen],
            text=await asyncio.to_thread(render, entries, roles),
            notes=notes,
        )

    @operation("agent.import", right="agents:manage", writes=True)
    async def import_agents(
        self,
        caller: Principal,
        text: str | dict[str, str],
        *,
        cwd: FolderPath | None = None,
        backend: Label | None = None,
        dry_run: bool = False,
    ) -> list[ImportedAgent]:
        """Create or replace the agents of an export, given as its text, or of several, by file name.

        What is replaced goes to the agent's history. `cwd` and `backend` replace the file's, for another
        machine. With `dry_run`, all is checked and nothing changes.
        """
        texts = {"The export": text} if isinstance(text, str) else text
        if sum(map(len, texts.values())) > MOST_CHARACTERS:
            raise TimonError("quota", "An import takes 64 MB at most. Import fewer agents at a time.")
        documents = [await asyncio.to_thread(parse, source, each) for source, each in texts.items()]
        async with self._importing:
            work = Import(self._agents, self._roles, caller, cwd, backend)
            planned = await work.plan(documents)
            return planned if dry_run else await work.carry_out()

    async def _entry(self, agent: Agent, notes: list[str]) -> dict[str, Any]:
        await self._agents.docs.require_none_lost(agent)
        entry = {
            "name": agent.name,
            **settings_of(agent),
            "docs": await asyncio.to_thread(_clean_docs, agent),
        }
        if agent.own_picture:
            entry["picture"] = (await self._agents.pictures.get(agent.picture, agent.name)).data
        for each in self._agents.belongings:
            entry |= await each.export(agent)
            notes += entry.pop("notes", [])
        return entry
