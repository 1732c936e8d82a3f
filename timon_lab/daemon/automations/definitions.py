"""The saved routines and triggers. A routine is kept as a schedule with one `task` action."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Connection
from timon_lab.model.agents import PermissionMode
from timon_lab.model.automations import Action, EventName, TriggerFilter, TriggerSource, WebhookAuth
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .schedules import STEP_BACK, Cron

Kind = Literal["routine", "trigger"]


class Actor(BaseModel):
    """With whose rights something runs."""

    kind: Literal["user", "agent", "plugin", "system"]
    name: str
    account: str
    agent_id: str | None = None
    stage: str | None = None
    highest_mode: PermissionMode | None = None
    plugin: str | None = None
    in_job: bool = False


class Definition(BaseModel):
    id: str
    kind: Kind
    name: str
    enabled: bool = True
    source: TriggerSource
    cron: str | None = None
    timezone: str | None = None
    event: EventName | None = None
    slug: str | None = None
    auth: WebhookAuth | None = None
    filters: list[TriggerFilter] = Field(default_factory=list)
    actions: list[Action]
    agent_ids: dict[str, str] = Field(default_factory=dict)
    """By the names that the actions were saved with, which stay as they are when an agent is renamed."""
    next_run: datetime | None = None
    last_due: datetime | None = None
    """When its schedule last ran it."""
    creator: Actor
    created_at: datetime
    updated_at: datetime

    @property
    def schedule(self) -> Cron | None:
        return Cron(self.cron, self.timezone) if self.cron and self.timezone else None

    @property
    def label(self) -> str:
        return f"the {self.kind} “{self.name}”"

    def scheduled(self, after: datetime) -> "Definition":
        last = self.last_due if self.last_due and self.last_due <= after + STEP_BACK else None
        runs = self.schedule.runs(after, last) if self.schedule and self.enabled else iter(())
        return self.model_copy(update={"next_run": next(runs, None)})

    def corrected(self, moment: datetime) -> "Definition":
        """Scheduled anew if its next run was worked out by a clock that was far off."""
        if not (self.schedule and self.next_run):
            return self
        if self.next_run <= (known := self.last_due or self.created_at) <= moment:
            return self.scheduled(known)
        horizon = moment + STEP_BACK
        if self.next_run > horizon and self.next_run > next(self.schedule.runs(horizon), self.next_run):
            return self.scheduled(moment)
        return self


class Definitions:
    def __init__(self, agents: Agents) -> None:
        self._store, self._events = agents.store, agents.events
        self.by_id: dict[str, Definition] = {}
        self.changing = asyncio.Lock()
        self.changed = asyncio.Event()

    async def load(self) -> None:
        for row in await self._store.rows("SELECT id, data FROM store.automations"):
            self.by_id[row["id"]] = Definition.model_validate_json(row["data"])

    def of_kind(self, kind: Kind) -> list[Definition]:
        found = (each for each in self.by_id.values() if each.kind == kind)
        return sorted(found, key=lambda each: each.name.casefold())

    def find(self, kind: Kind, name: str) -> Definition | None:
        key = name.strip().casefold()
        return next((each for each in self.of_kind(kind) if key in (each.id, each.name.casefold())), None)

    def named(self, kind: Kind, name: str) -> Definition:
        """By its name in any letter case, or by its ID."""
        if found := self.find(kind, name):
            return found
        names = [each.name for each in self.of_kind(kind)]
        hint = did_you_mean(name, names) or f" `timon {kind} list` shows them."
        raise TimonError("not_found", f"There is no {kind} {name!r}.{hint}")

    def with_slug(self, slug: str) -> Definition | None:
        return next((each for each in self.by_id.values() if each.slug == slug.lower()), None)

    async def save(self, saved: Definition, also: Callable[[Connection], object] = lambda _: None) -> None:
        """The caller holds `changing`. `also` is in the same transaction."""
        row = [saved.id, saved.kind, saved.model_dump_json()]

        def write(connection: Connection) -> None:
            connection.execute("INSERT OR REPLACE INTO store.automations VALUES (?, ?, ?)", row)
            also(connection)

        await self._store.write(write)
        self.by_id[saved.id] = saved
        self.changed.set()
        self.announce(saved.kind)

    async def remove(self, removed: Definition) -> None:
        """With its history. The caller holds `changing`."""

        def write(connection: Connection) -> None:
            connection.execute("DELETE FROM store.automations WHERE id = ?", [removed.id])
            connection.execute("DELETE FROM store.automation_runs WHERE automation_id = ?", [removed.id])
            connection.execute("DELETE FROM store.deliveries WHERE trigger_id = ?", [removed.id])

        await self._store.write(write)
        del self.by_id[removed.id]
        self.announce(removed.kind)

    def announce(self, kind: Kind) -> None:
        self._events.publish(ChangedEvent(topic="routines" if kind == "routine" else "triggers"))
