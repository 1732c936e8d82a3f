"""The stored messages. Each is in one box: an agent's, or a person's."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.ownership import sees_everyones
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection, Row, Store, insert
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.inbox import InboxMessage, MessageKind, MessageStatus

from .senders import Sender

MESSAGE_CHARACTERS = 32_000
PENDING_PER_SENDER = 100
KEPT_NOTICES = 200
KEPT_READ = 500

_SELECT = (
    'SELECT m.* REPLACE (coalesce(s.name, m.sender) AS sender), coalesce(r.name, m.account) AS "to"'
    " FROM store.inbox m LEFT JOIN store.agents s ON s.id = m.sender_id"
    " LEFT JOIN store.agents r ON r.id = m.agent_id"
)
_IN_BOX = "coalesce(agent_id, '') = ? AND coalesce(account, '') = ?"
_SEEN = "(private_to IS NULL OR private_to = ? OR ?)"


@dataclass(frozen=True)
class Box:
    name: str
    agent_id: str | None = None
    """None for a person's, whose account is the name."""

    @classmethod
    def of(cls, agent: Agent) -> "Box":
        return cls(agent.name, agent.id)

    @property
    def key(self) -> list[str]:
        return [self.agent_id, ""] if self.agent_id else ["", self.name]


def _sight(reader: Principal) -> tuple[str, bool]:
    return reader.account, sees_everyones(reader)


def message_of(row: Row) -> InboxMessage:
    return InboxMessage(**row | {"data": row["data"] and json.loads(row["data"])})


def _encoded(text: str, data: Any) -> str | None:
    try:
        encoded = None if data is None else json.dumps(data, allow_nan=False, ensure_ascii=False)
    except ValueError:
        raise TimonError("invalid", "JSON has no NaN or infinity. Put null in their place.") from None
    if not text.strip() and encoded is None:
        raise TimonError("invalid", "The message is empty. Give it a `text`, or JSON as `data`.")
    if len(text) + len(encoded or "") > MESSAGE_CHARACTERS:
        raise TimonError(
            "quota",
            f"A message has {MESSAGE_CHARACTERS:,} characters at most. Write a file, and send its path.",
        )
    return encoded


def _trim(connection: Connection, box: Box) -> None:
    """What a person or an agent wrote is never dropped unread."""
    for which, kept in (("status != 'pending'", KEPT_READ), ("status = 'pending' AND notice", KEPT_NOTICES)):
        oldest = f"SELECT id FROM store.inbox WHERE {_IN_BOX} AND {which} ORDER BY sent_at DESC OFFSET ?"
        connection.execute(f"DELETE FROM store.inbox WHERE id IN ({oldest})", [*box.key, kept])


class Mailboxes(Belongings):
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._counting = asyncio.Lock()

    async def put_notice(self, box: Box, sender: Sender, text: str, private_to: str | None = None) -> None:
        """A note that Timon delivers. Nobody could act on a refusal, so it is cut to fit and makes room.

        An agent's inbox is shared, so one that holds an account's words is `private_to` that account.
        """
        fitted = text if len(text) <= MESSAGE_CHARACTERS else text[: MESSAGE_CHARACTERS - 1] + "…"
        await self._put(
            box, sender, {"kind": "note", "text": fitted, "notice": True, "private_to": private_to}
        )

    async def put(
        self, box: Box, sender: Sender, kind: MessageKind, text: str, data: Any, reply_to: str | None = None
    ) -> InboxMessage:
        content = {"kind": kind, "text": text, "data": _encoded(text, data), "reply_to": reply_to}
        # By sender, so that one who floods an inbox shuts nobody else out.
        waiting = (
            f"SELECT count(*) AS n FROM store.inbox WHERE {_IN_BOX} AND status = 'pending' AND NOT notice"
            " AND coalesce(sender_id, sender) = ?"
        )
        async with self._counting:
            [counted] = await self._store.rows(waiting, [*box.key, sender.agent_id or sender.name])
            if counted["n"] >= PENDING_PER_SENDER:
                raise TimonError(
                    "quota",
                    f"{box.name} has {PENDING_PER_SENDER} unread messages from {sender.name}, which is the "
                    "most. Wait until it has picked some.",
                )
            return await self._put(box, sender, content | {"notice": False})

    async def messages(
        self, reader: Principal, box: Box, status: MessageStatus | None, sender: str | None, limit: int
    ) -> list[InboxMessage]:
        """Newest first."""
        rows = await self._store.rows(
            f"FROM ({_SELECT}) WHERE {_IN_BOX} AND {_SEEN} AND status = coalesce(?, status)"
            " AND lower(sender) = lower(coalesce(?, sender)) ORDER BY sent_at DESC LIMIT ?",
            [*box.key, *_sight(reader), status, sender, limit],
        )
        return [message_of(row) for row in rows]

    async def rows(self, reader: Principal, ids: Sequence[str]) -> list[Row]:
        query = f"{_SELECT} WHERE {_SEEN} AND list_contains(?, m.id)"
        return await self._store.rows(query, [*_sight(reader), list(ids)])

    async def pick(self, ids: Sequence[str]) -> None:
        await self._store.execute(
            "UPDATE store.inbox SET status = 'picked' WHERE status = 'pending' AND list_contains(?, id)",
            [list(ids)],
        )
        self._announce()

    async def purge(self, agent_id: str) -> None:
        for table in ("inbox", "recap_missions"):
            await self._store.execute(f"DELETE FROM store.{table} WHERE agent_id = ?", [agent_id])

    async def _put(self, box: Box, sender: Sender, content: Row) -> InboxMessage:
        row = {"id": new_id(), "agent_id": box.agent_id, "account": None if box.agent_id else box.name}
        row |= {"data": None, "reply_to": None, **content, **sender.columns}
        stored = row | {"status": "pending", "sent_at": now()}

        def write(connection: Connection) -> None:
            insert(connection, "inbox", [stored])
            _trim(connection, box)
            if row["reply_to"]:
                connection.execute(
                    "UPDATE store.inbox SET status = 'replied' WHERE id = ?", [row["reply_to"]]
                )

        await self._store.write(write)
        self._announce()
        return message_of(stored | {"to": box.name})

    def _announce(self) -> None:
        self._events.publish(ChangedEvent(topic="messages"))
