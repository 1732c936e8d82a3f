"""Who is given which skill. Asked for at every mission's start, so they are all kept in memory too."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.model.events import ChangedEvent
from timon_lab.model.skills import AttachmentMode

from .scopes import Place

Changes = Mapping[str, AttachmentMode | None]
"""By skill. None detaches it."""


class Attachments:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self.all: dict[Place, Mapping[str, AttachmentMode]] = {}
        self._stages: defaultdict[str | None, set[Place]] = defaultdict(set)
        """By agent, the places of its stages."""
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        loaded: dict[Place, dict[str, AttachmentMode]] = {}
        for row in await self._store.rows("SELECT * FROM store.skill_attachments"):
            loaded.setdefault(Place(row["scope"], row["target"]), {})[row["skill"]] = row["mode"]
        for place, modes in loaded.items():
            self._put(place, modes)

    def at(self, place: Place) -> Mapping[str, AttachmentMode]:
        return self.all.get(place, {})

    def by_stage(self, agent_id: str) -> dict[str, Mapping[str, AttachmentMode]]:
        own = sorted(self._stages.get(agent_id, ()))
        return {place.stage or "": self.all[place] for place in own if self.all[place]}

    async def replace(self, place: Place, modes: Mapping[str, AttachmentMode]) -> None:
        await self.change(place, {**dict.fromkeys(self.at(place)), **modes})

    async def change(self, place: Place, changes: Changes) -> None:
        kept = {skill: mode for skill, mode in changes.items() if mode}

        def save(connection: Connection) -> None:
            connection.execute(
                "DELETE FROM store.skill_attachments"
                " WHERE scope = ? AND target = ? AND skill IN (SELECT unnest(?))",
                [*place, list(changes)],
            )
            rows = [{"skill": skill, "mode": mode, **place._asdict()} for skill, mode in kept.items()]
            insert(connection, "skill_attachments", rows)

        if not changes:
            return
        async with self._changing:
            await self._store.write(save)
            self._put(place, {skill: mode for skill, mode in {**self.at(place), **changes}.items() if mode})
        self._events.publish(ChangedEvent(topic="skills"))

    async def clear(self, place: Place) -> None:
        await self.change(place, dict.fromkeys(self.at(place)))

    async def forget(self, skill: str) -> None:
        for place in [place for place, modes in self.all.items() if skill in modes]:
            await self.change(place, {skill: None})

    def _put(self, place: Place, modes: Mapping[str, AttachmentMode]) -> None:
        self.all[place] = modes
        if place.stage:
            self._stages[place.agent_id].add(place)
