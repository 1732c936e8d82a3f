"""What poles and teams have in common: a few named records, all kept in memory too."""

import asyncio
from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Connection, Store
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.organisation import Pole, Team

from .names import require_label

MOST_RECORDS = 200
R = TypeVar("R", Pole, Team)


class Register(Generic[R]):
    """Its records name agents by ID. Whoever changes one holds `changing`."""

    def __init__(
        self, store: Store, events: EventStream, record: type[R], table: Literal["poles", "teams"]
    ) -> None:
        self._store, self._events, self._table = store, events, table
        self._record: type[R] = record
        self._noun = record.__name__.lower()
        self._by_id: dict[str, R] = {}
        self.changing = asyncio.Lock()

    async def load(self) -> None:
        for row in await self._store.rows(f"FROM store.{self._table}"):
            self._by_id[row["id"]] = self._record.model_validate_json(row["settings"])

    def all(self) -> list[R]:
        return sorted(self._by_id.values(), key=lambda each: each.name.casefold())

    def find(self, name: str) -> R | None:
        wanted = name.strip().casefold()
        return next((each for each in self._by_id.values() if each.name.casefold() == wanted), None)

    def named(self, name: str) -> R:
        if found := self.find(name):
            return found
        hint = did_you_mean(name, [each.name for each in self.all()])
        hint = hint or f" `timon {self._noun} create` makes one."
        raise TimonError("not_found", f"There is no {self._noun} named {name!r}.{hint}")

    def free_name(self, name: str, own: R | None = None) -> str:
        """For a new record, or for `own`."""
        name = require_label(self._noun, name)
        if (other := self.find(name)) and other is not own:
            raise TimonError("conflict", f"A {self._noun} named {other.name!r} exists. Choose another name.")
        if own is None and len(self._by_id) >= MOST_RECORDS:
            raise TimonError("quota", f"A home has {MOST_RECORDS} {self._table} at most. Delete one first.")
        return name

    async def save(self, records: Iterable[R]) -> None:
        """All of them, or none."""
        changed = {each.id: each for each in records if each != self._by_id.get(each.id)}

        def write(connection: Connection) -> None:
            for each in changed.values():
                row = [each.id, each.model_dump_json()]
                connection.execute(f"INSERT OR REPLACE INTO store.{self._table} VALUES (?, ?)", row)

        if changed:
            await self._store.write(write)
            self._by_id |= changed
            self._events.publish(ChangedEvent(topic=self._table))

    async def delete(self, name: str) -> None:
        async with self.changing:
            record = self.named(name)
            await self._store.execute(f"DELETE FROM store.{self._table} WHERE id = ?", [record.id])
            del self._by_id[record.id]
            self._events.publish(ChangedEvent(topic=self._table))
