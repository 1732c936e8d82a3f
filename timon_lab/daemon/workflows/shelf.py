"""Definitions of one kind, by name. Few and often asked for, so they are all kept in memory too."""

import asyncio
from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.names import require_label
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.store.database import Connection, Row
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .sponsor import Sponsor

MOST = 1000
RUNS_KEPT = 1000


class Shelved(BaseModel):
    id: str
    name: str
    enabled: bool = True
    creator: Sponsor
    updated_at: datetime


S = TypeVar("S", bound=Shelved)


class Shelf(Generic[S]):
    def __init__(self, agents: Agents, noun: Literal["pipeline", "workflow"], record: type[S]) -> None:
        self._store, self._events, self._noun, self._record = agents.store, agents.events, noun, record
        self.by_id: dict[str, S] = {}
        self.changing = asyncio.Lock()
        self._agents, self._names = agents, dict[str, str]()
        agents.events.on_changed.append(self._follow_names)

    def name_of(self, agent_id: str | None) -> str | None:
        """For a deleted agent, the last that it had."""
        return self._names.get(agent_id or "")

    def passed_to(self, heir: Agent, old_name: str, agents: dict[str, str]) -> dict[str, str]:
        """With `heir` for each deleted agent whose place it had only by that name, which it has given up."""
        gone = (name for name, key in agents.items() if self._agents.name_of(key) is None)
        return agents | {name: heir.id for name in gone if (self.name_of(agents[name]) or name) == old_name}

    def _follow_names(self, topic: str) -> None:
        """Agents are stored by ID, so a rename changes only what is shown."""
        if topic == "agents":
            self._names |= {agent.id: agent.name for agent in self._agents.all()}
            if self.by_id:
                self.announce()

    async def load(self) -> None:
        self._names = {
            row["id"]: row["name"] for row in await self._store.rows("SELECT id, name FROM store.agents")
        }
        for row in await self._store.rows(f"FROM store.{self._noun}s"):
            self.by_id[row["id"]] = self._record.model_validate_json(row["data"])

    def all(self) -> list[S]:
        return sorted(self.by_id.values(), key=lambda each: each.name.casefold())

    def find(self, name: str) -> S | None:
        """In any letter case, or by its ID."""
        alike = (each for each in self.by_id.values() if each.name.casefold() == name.strip().casefold())
        return self.by_id.get(name) or next(alike, None)

    def named(self, name: str) -> S:
        if found := self.find(name):
            return found
        known = [each.name.casefold() for each in self.by_id.values()]
        hint = did_you_mean(name, known) or f" `timon {self._noun} list` shows them."
        raise TimonError("not_found", f"There is no {self._noun} named {one_line(name, 100)!r}.{hint}")

    def runnable(self, name: str) -> S:
        if not (found := self.named(name)).enabled:
            fix = f"A person can switch it on: `timon {self._noun} enable {found.name}`."
            raise TimonError("conflict", f"The {self._noun} {found.name} is switched off. {fix}")
        return found

    def free_name(self, name: str) -> str:
        name = require_label(self._noun, name)
        if any(each.name.casefold() == name.casefold() for each in self.by_id.values()):
            raise TimonError("conflict", f"A {self._noun} named {name!r} exists. Choose another name.")
        if len(self.by_id) >= MOST:
            raise TimonError("quota", f"There are {MOST:,} {self._noun}s already. Delete some.")
        return name

    async def keep(self, record: S) -> S:
        """The caller holds `changing`."""
        row = [record.id, record.model_dump_json()]
        await self._store.execute(f"INSERT OR REPLACE INTO store.{self._noun}s VALUES (?, ?)", row)
        self.by_id[record.id] = record
        self.announce()
        return record

    async def remove(self, record: S, *tables: str) -> None:
        """With its rows in these tables."""

        def write(connection: Connection) -> None:
            connection.execute(f"DELETE FROM store.{self._noun}s WHERE id = ?", [record.id])
            for table in tables:
                connection.execute(f"DELETE FROM store.{table} WHERE {self._noun}_id = ?", [record.id])

        await self._store.write(write)
        del self.by_id[record.id]
        self.announce()

    async def last_runs(self) -> dict[str, Row]:
        rows = await self._store.rows(
            f"SELECT {self._noun}_id AS id, arg_max(status, started_at) AS last_status,"
            f" max(started_at) AS last_run_at FROM store.{self._noun}_runs GROUP BY 1"
        )
        return {row.pop("id"): row for row in rows}

    async def run_row(self, run_id: str) -> Row:
        rows = await self._store.rows(f"FROM store.{self._noun}_runs WHERE id = ?", [run_id.strip().lower()])
        if not rows or rows[0][f"{self._noun}_id"] not in self.by_id:
            lack = f"There is no {self._noun} run {one_line(run_id, 100)!r}."
            raise TimonError("not_found", f"{lack} `timon {self._noun} runs` shows them.")
        return rows[0]

    async def run_rows(
        self, name: str | None, agent_id: str | None, limit: int, account: str = ""
    ) -> list[Row]:
        """The newest first, without their values. With `agent_id` or `account`, those that it started."""
        rows = await self._store.rows(
            f"""SELECT * REPLACE (json_merge_patch(data, '{{"input": null, "outputs": null}}') AS data)"""
            f" FROM (FROM store.{self._noun}_runs WHERE ($1 = '' OR {self._noun}_id = $1)"
            " AND ($2 = '' OR (data->>'$.sponsor.agent_id') = $2)"
            " AND ($4 = '' OR (data->>'$.sponsor.account') = $4) ORDER BY started_at DESC LIMIT $3)"
            " ORDER BY started_at DESC",
            [self.named(name).id if name else "", agent_id or "", limit, account],
        )
        return [row for row in rows if row[f"{self._noun}_id"] in self.by_id]

    def drop_old_runs(self, connection: Connection, key: str) -> list[str]:
        ended = f"{self._noun}_id = ? AND status IN ('done', 'failed', 'cancelled')"
        oldest = f"SELECT id FROM store.{self._noun}_runs WHERE {ended} ORDER BY started_at DESC OFFSET ?"
        dropped = [row[0] for row in connection.execute(oldest, [key, RUNS_KEPT]).fetchall()]
        for run_id in dropped:
            connection.execute(f"DELETE FROM store.{self._noun}_runs WHERE id = ?", [run_id])
        return dropped

    def announce(self) -> None:
        self._events.publish(ChangedEvent(topic="pipelines" if self._noun == "pipeline" else "workflows"))
