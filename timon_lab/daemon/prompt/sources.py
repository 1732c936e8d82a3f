"""Editing an item where it comes from. Its owner's operation saves it, with all of that one's checks."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.docs import DocFolder
from timon_lab.daemon.agents.roles import Roles
from timon_lab.daemon.core.arguments import Label, PipedText
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.memory.bank import Memory
from timon_lab.daemon.skills.library import Skills
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.errors import TimonError
from timon_lab.model.prompt import EditableKind, InjectionSource

from .builder import GLOBAL_INSTRUCTIONS, ROLES_PAGE
from .instructions import read_instructions
from .items import text_hash


@dataclass(frozen=True)
class _Source:
    name: str
    place: str
    text: str
    saved_by: str
    arguments: dict[str, Any]
    text_argument: str = "text"

    @property
    def revision(self) -> str:
        return text_hash(f"{self.name}\0{self.place}\0{self.text}")[:16]


class SourceOperations:
    def __init__(
        self,
        home: Home,
        agents: Agents,
        roles: Roles,
        skills: Skills,
        memory: Memory,
        vault: Vault,
        dispatch: Dispatch,
    ) -> None:
        self._home, self._agents, self._roles, self._skills = home, agents, roles, skills
        self._memory, self._vault, self._dispatch = memory, vault, dispatch
        self._saving = asyncio.Lock()

    @operation("prompt.source", right="agents:read")
    async def source(
        self, caller: Principal, kind: EditableKind, key: Label | None = None, *, agent: str | None = None
    ) -> InjectionSource:
        """Read all of what an item of a prompt is made from, by the item's `kind` and `key`, to edit it.

        A doc also needs its `agent`. A text that holds a vault value is refused.
        """
        found = await self._find(kind, key, agent)
        return InjectionSource(name=found.name, source=found.place, text=found.text, revision=found.revision)

    @operation("prompt.save", right="agents:read", writes=True)
    async def save(
        self,
        caller: Principal,
        kind: EditableKind,
        text: PipedText,
        *,
        revision: Label,
        key: Label | None = None,
        agent: str | None = None,
    ) -> None:
        """Replace the text that `prompt.source` gave, unless it has changed since that `revision`.

        It needs the same rights as changing that doc, role, skill, rule or the global instructions directly.
        """
        async with self._saving:
            found = await self._find(kind, key, agent)
            if revision != found.revision:
                raise TimonError(
                    "conflict",
                    f"{found.name} has changed since you opened it, so nothing was saved. "
                    "Copy your text, and open it again.",
                )
            await self._dispatch(caller, found.saved_by, found.arguments | {found.text_argument: text})

    async def _find(self, kind: EditableKind, key: str | None, agent: str | None) -> _Source:
        if kind == "instructions":
            path = self._home.global_instructions
            text = await asyncio.to_thread(read_instructions, path)
            found = _Source(GLOBAL_INSTRUCTIONS, str(path), text, "instructions.put", {})
        elif not key:
            raise TimonError("invalid", f"Say which {kind}: pass the item's `key`.")
        elif kind == "doc":
            found = await self._doc(key, agent)
        else:
            found = await {"role": self._role, "skill": self._skill, "rule": self._rule}[kind](key)
        if await asyncio.to_thread(self._vault.mask, found.text) != found.text:
            raise TimonError(
                "conflict",
                f"{found.name} holds a vault value, which is never shown, so it cannot be edited here. "
                f"Change it at its source: {found.place}.",
            )
        return found

    async def _doc(self, name: str, agent: str | None) -> _Source:
        if not agent:
            raise TimonError("invalid", f"Say whose {name} it is: pass the `agent`.")
        owner = self._agents.named(agent)
        doc = await asyncio.to_thread(DocFolder(owner.folder).get, name)
        arguments = {"agent": owner.name, "file": doc.name}
        return _Source(doc.name, str(Path(owner.folder, doc.name)), doc.text, "agent.doc.put", arguments)

    async def _role(self, name: str) -> _Source:
        if (text := self._roles.prompt_of(name)) is None:
            raise TimonError("not_found", f"There is no role {name!r}. `timon role list` shows them.")
        return _Source(f"Role: {name}", ROLES_PAGE, text, "role.put", {"name": name}, "prompt")

    async def _skill(self, skill_id: str) -> _Source:
        entry = await self._skills.find(skill_id)
        entry.require_own()
        text = await asyncio.to_thread(entry.folder.read, Path(entry.path).name)
        return _Source(entry.id, entry.path, text, "skill.put", {"id": entry.id})

    async def _rule(self, rule_id: str) -> _Source:
        rule = await self._memory.rule(rule_id)
        return _Source(
            f"The rule {rule.id}", "The Memory page", rule.text, "memory.rule.put", {"id": rule.id}
        )
