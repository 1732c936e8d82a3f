"""The budgets, and what each has spent. Kept in memory, because running turns ask at every step."""

import asyncio
import json
import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, time
from typing import NamedTuple

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.home import write_atomically
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.budgets import Budget, Period, Scope
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.missions import Mission

from .gauges import Gauge, Spent

Payer = tuple[Scope, str]
EVERYONE: Payer = ("daemon", "")
PERIODS: tuple[Period, ...] = ("day", "mission")
SPENT_SINCE = """
    SELECT m.agent_id, m.project, count(*) AS runs, coalesce(sum(t.cost_usd), 0) AS usd,
        sum(coalesce(t.input_tokens, 0) + coalesce(t.output_tokens, 0)) AS tokens
    FROM store.turns t JOIN store.missions m ON m.id = t.mission_id
    WHERE t.started_at >= ?::TIMESTAMPTZ GROUP BY ALL
"""
SPENT_BY_READERS = """
    SELECT parent_id, coalesce(sum(cost_usd), 0) AS usd,
        sum(coalesce(input_tokens, 0) + coalesce(output_tokens, 0)) AS tokens
    FROM store.missions WHERE origin = 'reader' GROUP BY ALL
"""


class Key(NamedTuple):
    scope: Scope
    target: str
    """An agent's or a mission's ID, a project in lower case, or nothing."""
    per: Period


@dataclass
class Batch:
    agent: Agent
    budget: Budget
    owner: str
    spent: Spent = field(default_factory=Spent)


def require_measurable(budget: Budget, backend: Backend) -> None:
    if budget.usd is not None and not backend.capabilities.cost:
        raise TimonError(
            "invalid", f"{backend.title} reports no cost, so it takes no money budget. Set one in tokens."
        )


def _payers(agent_id: str, project: str | None) -> list[Payer]:
    payers: list[Payer] = [EVERYONE, ("agent", agent_id)]
    return [*payers, ("project", project.lower())] if project else payers


class Ledger:
    def __init__(
        self, store: Store, events: EventStream, agents: Agents, policy: TimonPolicy | None = None
    ) -> None:
        self.budgets: dict[Key, Budget] = {}
        set_by_operator = (policy.daily_budget, policy.mission_budget) if policy else ({}, {})
        self.imposed = {per: Budget(**it) for per, it in zip(PERIODS, set_by_operator, strict=True) if it}
        """The operator's. They hold beside the others, and none replaces them."""
        self._store, self._events, self._agents = store, events, agents
        self._day = date.today()
        self._daily: defaultdict[Payer, Spent] = defaultdict(Spent)
        self.batches: dict[str, Batch] = {}
        self._by_readers: dict[str | None, Spent] = {}
        """By the mission that asked."""
        self._noting: asyncio.Future[None] | None = None

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.budgets"):
            key = Key(*map(row.pop, Key._fields))
            self.budgets[key] = Budget(**row)
        midnight = datetime.combine(self._day, time.min).astimezone()
        for row in await self._store.rows(SPENT_SINCE, [midnight.isoformat()]):
            for payer in _payers(row.pop("agent_id"), row.pop("project")):
                self._daily[payer] += Spent(**row)
        for row in await self._store.rows(SPENT_BY_READERS):
            self._by_readers[row["parent_id"]] = Spent(row["tokens"], row["usd"])
        if "day" in self.imposed:
            await asyncio.to_thread(self._recall_the_day)
            await self._note_the_day()

    async def close(self) -> None:
        if "day" in self.imposed:
            await self._note_the_day()

    def _note_the_day(self) -> asyncio.Future[None]:
        """Outside the database, so that no restore gives the operator's daily budget anew."""

        async def write() -> None:
            noted = None
            # Charges that come during one write share the next.
            while noted != (day := {self._day.isoformat(): asdict(self._daily[EVERYONE])}):
                noted = day
                with suppress(OSError):  # On a full disk, the rest must still close.
                    await asyncio.to_thread(write_atomically, self._agents.home.spent_today, json.dumps(day))

        if self._noting is None or self._noting.done():
            self._noting = in_background(write())
        return self._noting

    def _recall_the_day(self) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            noted = json.loads(self._agents.home.spent_today.read_bytes())[self._day.isoformat()]
            stored = asdict(self._daily[EVERYONE])
            self._daily[EVERYONE] = Spent(**{name: max(stored[name], noted[name]) for name in stored})

    def spent_by(self, mission: Mission, runs: int) -> Spent:
        """With what its readers spent."""
        return Spent.of(mission, runs) + self._by_readers.get(mission.id, Spent())

    async def put(self, key: Key, budget: Budget | None) -> None:
        def write(connection: Connection) -> None:
            connection.execute("DELETE FROM store.budgets WHERE scope = ? AND target = ? AND per = ?", key)
            insert(connection, "budgets", [key._asdict() | budget.model_dump()] if budget else [])

        await self._store.write(write)
        self.budgets.pop(key, None)
        self.budgets.update({key: budget} if budget else {})
        self._events.publish(ChangedEvent(topic="budgets"))

    def open_batch(self, agent: Agent, budget: Budget, owner: str) -> str:
        self.batches[batch_id := new_id()] = Batch(agent, budget, owner)
        return batch_id

    def require_batch(self, batch_id: str) -> None:
        if batch_id not in self.batches:
            raise TimonError("not_found", "The map was stopped, or Timon restarted during it.")

    def charge(self, mission: Mission, spent: Spent) -> None:
        payers = _payers(mission.agent_id, mission.project)
        for payer in payers:
            self._today()[payer] += spent
        if mission.origin == "reader":
            before = self._by_readers.get(mission.parent_id, Spent())
            self._by_readers[mission.parent_id] = before + replace(spent, runs=0)
        if batch := self.batches.get(mission.batch_id or ""):
            batch.spent += spent
        if "day" in self.imposed:
            self._note_the_day()
        if "day" in self.imposed or any(Key(*payer, "day") in self.budgets for payer in payers):
            self._events.publish(ChangedEvent(topic="budgets"))

    def gauges(self, mission: Mission, runs: int) -> list[Gauge]:
        """All that hold for a mission. A limit of its own replaces the same limit per mission."""
        payers, own = _payers(mission.agent_id, mission.project), Key("mission", mission.id, "mission")
        replaced = dict.fromkeys(self.budgets.get(own, Budget()).model_dump(exclude_none=True))
        gauges = [self.imposed_gauge(per, self.spent_by(mission, runs)) for per in self.imposed]
        for key in (own, *(Key(*payer, per) for payer in payers for per in PERIODS)):
            if key in self.budgets:
                gauge = self.gauge(key, self.spent_by(mission, runs))
                if key != own and key.per == "mission":
                    gauge = replace(gauge, budget=gauge.budget.model_copy(update=replaced))
                gauges.append(gauge)
        if batch := self.batches.get(mission.batch_id or ""):
            fix = "Each run of a map has its budget anew."
            gauges.append(Gauge("the map's budget", batch.budget, batch.spent, fix))
        return gauges

    def gauge(self, key: Key, by_mission: Spent) -> Gauge:
        name = self.target_name(key)
        whose = "all agents" if key.scope == "daemon" else f"{key.scope} {name}"
        chosen = "" if key.scope == "daemon" else f" --{key.scope} {shlex.quote(name)}"
        command = f"`timon budget set{chosen}{'' if key.scope == 'mission' else f' --per {key.per}'}`"
        fix = f"Raise it on the Budgets page, or with {command}."
        if key.per == "day":
            spent = self._today()[key.scope, key.target]
            return Gauge(
                f"the daily budget of {whose}", self.budgets[key], spent, f"{fix} It resets at midnight."
            )
        title = f"the budget of {whose}" if key.scope == "mission" else f"the budget per mission of {whose}"
        return Gauge(title, self.budgets[key], by_mission, fix)

    def imposed_gauge(self, per: Period, by_mission: Spent) -> Gauge:
        fix = "Only the operator can raise it."
        if per == "mission":
            return Gauge("the operator's budget per mission", self.imposed[per], by_mission, fix)
        spent = self._today()[EVERYONE]
        return Gauge("the operator's daily budget", self.imposed[per], spent, f"{fix} It resets at midnight.")

    def target_name(self, key: Key) -> str:
        return (self._agents.name_of(key.target) or "") if key.scope == "agent" else key.target

    def _today(self) -> defaultdict[Payer, Spent]:
        if (today := date.today()) != self._day:
            self._day = today
            self._daily.clear()
        return self._daily
