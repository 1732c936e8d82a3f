"""The saved sets. They hold agents by ID, so a new agent with an old name is not taken for the old one."""

import asyncio

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Connection, Store, fetch, insert, update
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.multichats import MultichatTemplate

NAME_CHARACTERS = 80


def _select(connection: Connection) -> list[MultichatTemplate]:
    agents = {row["id"]: row for row in fetch(connection, "SELECT id, name, deleted_at FROM store.agents")}
    templates = []
    for row in fetch(connection, "FROM store.multichats ORDER BY lower(name)"):
        members = [agents[each] for each in row["agent_ids"] if each in agents]
        living = [each["name"] for each in members if not each["deleted_at"]]
        deleted = [each["name"] for each in members if each["deleted_at"]]
        templates.append(MultichatTemplate(**row, agents=living, deleted_agents=deleted))
    return templates


def _find(templates: list[MultichatTemplate], name: str) -> MultichatTemplate | None:
    return next((each for each in templates if each.name.casefold() == name.strip().casefold()), None)


class Templates:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._changing = asyncio.Lock()

    async def all(self) -> list[MultichatTemplate]:
        return await self._store.read(_select)

    async def named(self, name: str) -> MultichatTemplate:
        templates = await self.all()
        if found := _find(templates, name):
            return found
        hint = did_you_mean(name, [each.name for each in templates]) or " `timon multichat list` shows them."
        raise TimonError("not_found", f"There is no Multichat template named {name!r}.{hint}")

    async def save(self, name: str, owner: str, agent_ids: list[str], replace: bool) -> MultichatTemplate:
        name = name.strip()
        if not 0 < len(name) <= NAME_CHARACTERS or name.splitlines() != [name]:
            raise TimonError(
                "invalid", f"Name the template with one line of 1 to {NAME_CHARACTERS} characters."
            )
        async with self._changing:
            existing = _find(await self.all(), name)
            if existing and not replace:
                raise TimonError(
                    "conflict",
                    f"The template {existing.name!r} exists. Choose another name, or pass `replace`.",
                )
            row = {"id": existing.id if existing else new_id(), "name": name, "agent_ids": agent_ids}
            if existing:
                await self._store.write(lambda connection: update(connection, "multichats", row, ["id"]))
            else:
                whole = {**row, "owner": owner, "created_at": now()}
                await self._store.write(lambda connection: insert(connection, "multichats", [whole]))
            self._events.publish(ChangedEvent(topic="multichats"))
            return await self.named(name)

    async def delete(self, name: str) -> None:
        async with self._changing:
            template = await self.named(name)
            await self._store.execute("DELETE FROM store.multichats WHERE id = ?", [template.id])
            self._events.publish(ChangedEvent(topic="multichats"))
