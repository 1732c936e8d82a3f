"""Deleted agents. What they own refers to them by ID, so it waits where it is until they are purged."""

import asyncio
import json
import shutil
from datetime import timedelta
from pathlib import Path

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Connection, Row, fetch, insert
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.model.agents import Agent, TrashedAgent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .directory import Agents
from .holder import require_no_seat
from .pictures import drop_unused_pictures
from .settings import agent_of

DEFAULT_DAYS = 30
_ENTRIES = "FROM store.trash t JOIN store.agents a ON a.id = t.agent_id ORDER BY a.deleted_at DESC"


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(exist_ok=True)
        source.rename(target)


def _erase(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


class Trash:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._store = agents, agents.store

    async def days(self) -> int:
        chosen: int = await read_setting(self._store, "trash_days", DEFAULT_DAYS)
        return min(chosen, self._agents.policy.trash_days or chosen)

    async def keep_for(self, days: int) -> None:
        if (most := self._agents.policy.trash_days) and days > most:
            raise TimonError(
                "forbidden",
                f"This server's operator keeps trash for {most} days at most. Choose up to {most}.",
            )
        await keep_setting(self._store, "trash_days", days)
        await self.expire()
        self._announce()

    async def entries(self) -> list[TrashedAgent]:
        """The latest first."""
        await self.expire()
        kept, taken = timedelta(await self.days()), self._agents.names()
        return [
            TrashedAgent(
                **json.loads(row["settings"]) | row,
                expires_at=row["since"] + kept,
                name_taken=row["name"] in taken,
            )
            for row in await self._store.rows(_ENTRIES)
        ]

    async def put(self, caller: Principal, name: str) -> Agent:
        async with self._agents.changing:
            agent = self._agents.named(name)
            self._agents.require_may_change(caller, agent, "delete")
            require_no_seat(agent)
            if caller.agent_id == agent.id:
                raise TimonError(
                    "forbidden", f"{agent.name} may not delete itself. Its lead or a person can."
                )
            if actor := self._agents.actor(caller):
                actor.require_may_move_reports(actor.chart, agent.name, "delete")
            await self._agents.docs.look(agent)

            def write(connection: Connection) -> None:
                connection.execute("UPDATE store.agents SET deleted_at = ? WHERE id = ?", [now(), agent.id])
                insert(
                    connection, "trash", [{"agent_id": agent.id, "since": now(), "deleted_by": caller.name}]
                )

            await self._store.write(write)
            self._agents.forget(agent)
            await asyncio.to_thread(_move, Path(agent.folder), self._place(agent))
        self._announce()
        return agent

    async def restore(self, caller: Principal, entry: str, new_name: str | None) -> Agent:
        agents = self._agents
        await self.expire()
        async with agents.changing:
            stored = agent_of(await self._find(entry), agents.home.agents)
            name = stored.name if new_name is None else new_name
            if new_name is None and name in agents.names():
                raise TimonError(
                    "conflict", f"Another agent is named {name!r} now. Restore this one with a `new_name`."
                )
            agents.require_free(name)
            if actor := agents.actor(caller):
                actor.require_outranks(agents.shown(stored).model_copy(update={"name": name}), "restore")
                actor.require_may_move_reports(agents.chart_with(stored.id, name), name, "restore")
            place, folder = self._place(stored), Path(stored.folder)
            # After a crash its folder may never have left.
            if place.exists() or any(each.folder == stored.folder for each in agents.all()):
                folder = agents.free_folder(name, stored.id)
            await asyncio.to_thread(_move, place, folder)
            try:
                agent = await agents.keep(
                    caller,
                    stored.model_copy(update={"name": name, "folder": str(folder)}),
                    "restored",
                    lambda db: db.execute("DELETE FROM store.trash WHERE agent_id = ?", [stored.id]),
                )
            except TimonError:
                await asyncio.to_thread(_move, folder, place)
                raise
        self._announce()
        return agent

    async def purge(self, entry: str | None) -> None:
        """None empties the trash."""
        async with self._agents.changing:
            for row in await self._store.rows(_ENTRIES) if entry is None else [await self._find(entry)]:
                await self._purge(row)

    async def expire(self) -> None:
        limit = now() - timedelta(await self.days())
        async with self._agents.changing:
            for row in await self._store.rows(_ENTRIES):
                if row["since"] <= limit:
                    await self._purge(row)

    async def _purge(self, row: Row) -> None:
        """Its entry goes last, so that a purge that was cut short is done again."""
        agent = agent_of(row, self._agents.home.agents)
        for each in self._agents.belongings:
            await each.purge(agent.id)
        await asyncio.to_thread(_erase, self._place(agent))

        def write(connection: Connection) -> None:
            had = "SELECT settings ->> 'picture' AS version FROM store.agent_history WHERE agent_id = ?"
            pictures = [each["version"] for each in fetch(connection, had, [agent.id]) if each["version"]]
            for table in ("doc_versions", "agent_history", "trash"):
                connection.execute(f"DELETE FROM store.{table} WHERE agent_id = ?", [agent.id])
            connection.execute("DELETE FROM store.budgets WHERE scope = 'agent' AND target = ?", [agent.id])
            drop_unused_pictures(connection, pictures)

        await self._store.write(write)
        self._announce()

    async def _find(self, entry: str) -> Row:
        rows = await self._store.rows(_ENTRIES)
        for row in rows:
            if entry.lower() in (row["id"], row["name"]):
                return row
        hint = did_you_mean(entry, [row["name"] for row in rows]) or " `timon agent trash list` shows it."
        raise TimonError("not_found", f"There is no agent {entry!r} in the trash.{hint}")

    def _place(self, agent: Agent) -> Path:
        return self._agents.home.trash / f"{agent.name}-{agent.id}"

    def _announce(self) -> None:
        self._agents.events.publish(ChangedEvent(topic="trash"))
