"""The skills, who receives them, and what a mission is told of them."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import settings_on
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.prompt import Injection
from timon_lab.model.stages import CHAT, audited_by, is_auditor

from . import agent_entries, native
from .attachments import Attachments
from .delivery import Delivery, Given, can_call
from .folders import MAIN, is_main, is_visible, require_id
from .makers import Makers
from .received import Received
from .scopes import Place, Ruling, agent_places, places_on, resolve, stage_place
from .shelf import Entry, Shelf

NOTEBOOK_SKILL = "timon-notebook"
TASK_SKILL, WORKTREE_SKILL = "timon-task", "timon-worktree"
COMES_WITH = {NOTEBOOK_SKILL: "the notebook tools", TASK_SKILL: "a task", WORKTREE_SKILL: "a worktree"}


def system_skills_on(stage: str | None) -> tuple[str, ...]:
    """Those that come with the work there, as it usually is: in a worktree, but for research."""
    if stage in (None, CHAT, "mention"):
        return ()
    return (TASK_SKILL,) if audited_by(stage or "") == "research" else (TASK_SKILL, WORKTREE_SKILL)


class Skills(Belongings):
    def __init__(self, home: Home, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self.home, self.agents, self.vault = home, agents, vault
        self._events = events
        self.shelf = Shelf(home.skills, agents.backends.policy.skill_folders)
        self.attachments = Attachments(store, events)
        self.makers = Makers(store, home.skills)
        self.changing = asyncio.Lock()
        """Held from the check of a right to the change that it allows."""
        self.on_read: list[Callable[[str, str, str], object]] = []
        """Each is told the mission, skill and file after an agent's `skill_get`."""
        self._delivered: dict[str, frozenset[str]] = {}

    async def load(self) -> None:
        await asyncio.to_thread(self.home.skills.mkdir, exist_ok=True)
        await self.makers.load()
        await asyncio.gather(self.attachments.load(), self.refresh())

    async def refresh(self) -> Mapping[str, Entry]:
        await self.makers.forget_gone()
        if await asyncio.to_thread(self.shelf.look):
            self.announce()
        return self.shelf.entries

    def announce(self) -> None:
        self._events.publish(ChangedEvent(topic="skills"))

    async def find(self, skill_id: str) -> Entry:
        await self.refresh()
        return self.named(skill_id)

    def named(self, skill_id: str) -> Entry:
        """As of the last `refresh`."""
        entries = self.shelf.entries
        if entry := entries.get(skill_id) or entries.get(skill_id.strip().lower()):
            return entry
        hint = did_you_mean(skill_id, entries) or " `timon skill list` shows them all."
        raise TimonError("not_found", f"There is no skill {one_line(skill_id, 200)!r}.{hint}")

    def require(self, skill_ids: Sequence[str]) -> None:
        """Raises unless all exist, and can be given to an agent."""
        if any(each.lower() not in self.shelf.entries for each in skill_ids) and self.shelf.look():
            self.announce()
        for entry in map(self.named, skill_ids):
            if entry.system:
                raise TimonError(
                    "invalid", f"{entry.id} is a system skill: it comes with the work, and is not attached."
                )
            if entry.content.problem:
                raise TimonError("invalid", f"No agent can receive {entry.id}. {entry.content.problem}")

    async def require_free(self, skill_id: str) -> None:
        if skill_id.lower() in await self.refresh():
            raise TimonError("conflict", f"There is a skill {skill_id.lower()} already. Choose another ID.")
        folder = self.shelf.root / require_id(skill_id)
        if await asyncio.to_thread(lambda: folder.is_file() or any(folder.glob("*"))):
            raise TimonError(
                "conflict", f"{folder} is in the way, and is no skill. Move it, or choose another ID."
            )

    def rulings(self, agent: Agent, stage: str | None = None) -> dict[str, Ruling]:
        return resolve(self.attachments.all, places_on(agent, stage))

    def received(self, agent: Agent) -> list[tuple[str, Ruling]]:
        """All that reaches it or its auditor, on any stage."""
        staged = [
            (skill, Ruling(stage_place(agent.id, stage), mode))
            for stage, modes in self.attachments.by_stage(agent.id).items()
            for skill, mode in modes.items()
        ]
        general = resolve(self.attachments.all, agent_places(agent)).items()
        return [each for each in (*general, *staged) if each[1].mode != "exclude"]

    def target_of(self, place: Place) -> str | None:
        if place.agent_id is None:
            return place.target or None
        return ":".join(filter(None, [self.agents.with_id(place.agent_id).name, place.stage]))

    def given(
        self,
        rulings: Mapping[str, Ruling],
        backend: Backend,
        denied_tools: Sequence[str],
        added: Sequence[str] = (),
        described: Mapping[str, str] | None = None,
        switched_off: Sequence[str] = (),
    ) -> list[Given]:
        """System skills, the attached ones that can be read, then those of one mission."""
        entries, trials = self.shelf.entries, described or {}
        given: dict[str, Given] = {}
        notebooks = any(can_call(backend, denied_tools, tool) for tool in ("notebook_read", "notebook_edit"))
        for skill, work in COMES_WITH.items():
            if (notebooks if skill == NOTEBOOK_SKILL else skill in added) and skill not in switched_off:
                why = f"Comes with {work}. No exclusion removes it."
                given[skill] = Given(entries[skill], "import", "system", why)
        for skill, (place, mode) in rulings.items():
            if mode != "exclude" and (entry := entries.get(skill)) and not entry.content.problem:
                given.setdefault(skill, Given(entry, mode, place.scope, description=trials.get(skill)))
        for entry in map(self.named, sorted(set(added) - COMES_WITH.keys())):
            given.setdefault(entry.id, Given(entry, "catalogue", "mission", description=trials.get(entry.id)))
        return list(given.values())

    async def injections(
        self,
        agent: Agent,
        backend: Backend,
        added: Sequence[str] = (),
        described: Mapping[str, str] | None = None,
        stage: str | None = None,
    ) -> list[Injection]:
        """Imported skills, then the catalogue. `added` are for one mission; `described` is on trial."""
        await self.refresh()
        self.require([each for each in added if each not in (TASK_SKILL, WORKTREE_SKILL)])
        off = () if is_auditor(stage) else settings_on(agent, stage).system_skills_off
        given = self.given(self.rulings(agent, stage), backend, agent.denied_tools, added, described, off)
        delivery = Delivery.choose(agent.skill_delivery, backend, agent.denied_tools)
        return [item for item, _ in await asyncio.to_thread(delivery.items, given, self.vault.mask)]

    async def attach_all(self, agent: Agent, skill_ids: Sequence[str]) -> None:
        """To a new agent, in catalogue mode."""
        async with self.changing:
            # One may have been deleted since it was checked, and the agent exists by now.
            wanted = {each.strip().lower() for each in skill_ids}
            chosen = [each for each in self.shelf.entries if each.lower() in wanted]
            await self.attachments.change(Place("agent", agent.id), dict.fromkeys(chosen, "catalogue"))
            # They hold on every stage, also on one whose exclusion came with a copy.
            for stage, modes in self.attachments.by_stage(agent.id).items():
                excluded = [each for each in chosen if modes.get(each) == "exclude" and not is_auditor(stage)]
                await self.attachments.change(stage_place(agent.id, stage), dict.fromkeys(excluded))

    async def deliver(self, mission_id: str, received: Received) -> Path | None:
        """As a mission's process starts. Returns the folder of its native copies, if it gets any."""
        self._delivered[mission_id] = received.ids
        if received.native is None:
            return None
        entries, folder = await self.refresh(), self.home.mission(mission_id) / native.FOLDER
        listed = [entries[key] for key in received.native if key in entries]
        await asyncio.to_thread(native.lay_out, folder, listed, self.vault.mask)
        return folder

    def release(self, mission_id: str) -> None:
        self._delivered.pop(mission_id, None)

    def was_delivered(self, mission_id: str, path: Path) -> bool:
        return (owner := self.owner_of(path)) is not None and owner[0] in self._delivered.get(mission_id, ())

    def owner_of(self, path: str | Path) -> tuple[str, str] | None:
        """The skill and the file that a full path leads to, also in a mission's native copy."""
        if "\0" in str(path) or not Path(path).is_absolute():
            return None
        file = Path(os.path.realpath(path))
        for folder in file.parents:
            entry = self.shelf.by_folder.get(str(folder))
            copied = folder.parts[-3:-1] == (native.FOLDER, "skills") and folder.parents[3:4] == (
                self.home.missions,
            )
            if (entry or copied) and is_visible(name := file.relative_to(folder).as_posix()):
                return entry.id if entry else folder.name, MAIN if is_main(name) else name
        return None

    async def copy(self, source: Agent, copy: Agent) -> None:
        async with self.changing:
            await self.attachments.change(
                Place("agent", copy.id), self.attachments.at(Place("agent", source.id))
            )
            for stage, modes in self.attachments.by_stage(source.id).items():
                await self.attachments.change(stage_place(copy.id, stage), modes)

    async def purge(self, agent_id: str) -> None:
        await self.attachments.clear(Place("agent", agent_id))
        for stage in self.attachments.by_stage(agent_id):
            await self.attachments.clear(stage_place(agent_id, stage))

    async def export(self, agent: Agent) -> dict[str, Any]:
        return await agent_entries.export(self, agent)

    async def check_import(self, caller: Principal, entry: dict[str, Any]) -> None:
        await agent_entries.new_skills(self, caller, entry)

    async def adopt(self, caller: Principal, agent: Agent, entry: dict[str, Any]) -> list[str]:
        return await agent_entries.adopt(self, caller, agent, entry)
