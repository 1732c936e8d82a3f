"""The stored notifications."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import LOCAL_ACCOUNT, Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.model.events import ChangedEvent
from timon_lab.model.inbox import Notification, NotificationLevel

from .senders import Sender

TITLE_CHARACTERS = 200
BODY_CHARACTERS = 4000
KEPT = 1000
_SELECT = (
    "SELECT n.* REPLACE (coalesce(a.name, n.sender) AS sender)"
    " FROM store.notifications n LEFT JOIN store.agents a ON a.id = n.sender_id"
)
_THEIRS = "list_contains(?, account)"


def _read_by(caller: Principal) -> list[str]:
    """Timon's own warnings go to the local account, and a team server's owner may never sign in."""
    return [caller.account, *([LOCAL_ACCOUNT] if "others:manage" in caller.rights else [])]


class Notifications:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._comparing = asyncio.Lock()

    async def add(
        self,
        sender: Sender,
        title: str,
        body: str = "",
        level: NotificationLevel = "info",
        task_id: str | None = None,
        project: str | None = None,
        workflow_id: str | None = None,
        notification_id: str | None = None,
    ) -> Notification:
        row = sender.columns | {
            "id": notification_id or new_id(),
            "title": one_line(title, TITLE_CHARACTERS),
            "body": body if len(body) <= BODY_CHARACTERS else body[: BODY_CHARACTERS - 1] + "…",
            "level": level,
            "task_id": task_id or None,
            "project": project or None,
            "workflow_id": workflow_id,
            "account": sender.account,
            "sent_at": now(),
        }

        def write(connection: Connection) -> None:
            insert(connection, "notifications", [row])
            oldest = (
                "SELECT id FROM store.notifications WHERE account = ?"
                " ORDER BY dismissed, sent_at DESC OFFSET ?"
            )
            connection.execute(
                f"DELETE FROM store.notifications WHERE id IN ({oldest})", [sender.account, KEPT]
            )

        await self._store.write(write)
        self._announce()
        return Notification(**row)

    async def latest(self, caller: Principal, limit: int, with_dismissed: bool) -> list[Notification]:
        query = f"{_SELECT} WHERE {_THEIRS} AND (? OR NOT dismissed) ORDER BY sent_at DESC LIMIT ?"
        return [
            Notification(**row)
            for row in await self._store.rows(query, [_read_by(caller), with_dismissed, limit])
        ]

    async def add_unless_recent(
        self, within: timedelta, sender: Sender, title: str, body: str, level: NotificationLevel = "info"
    ) -> None:
        """For what can happen many times in a row. One with this title that is still listed stands for it."""
        query = "FROM store.notifications WHERE title = ? AND account = ? AND NOT dismissed AND sent_at > ?"
        async with self._comparing:
            if not await self._store.rows(query, [title, sender.account, now() - within]):
                await self.add(sender, title, body, level)

    async def unknown(self, caller: Principal, ids: Sequence[str]) -> set[str]:
        query = f"SELECT id FROM store.notifications WHERE {_THEIRS} AND list_contains(?, id)"
        return set(ids) - {row["id"] for row in await self._store.rows(query, [_read_by(caller), list(ids)])}

    async def mark(
        self, caller: Principal, flag: Literal["shown", "dismissed"], ids: Sequence[str] | None
    ) -> None:
        """None marks them all."""
        await self._store.execute(
            f"UPDATE store.notifications SET {flag} = true WHERE NOT {flag} AND {_THEIRS}"
            " AND (? OR list_contains(?, id))",
            [_read_by(caller), ids is None, list(ids or [""])],
        )
        self._announce()

    async def withdraw(self, ids: list[str]) -> None:
        await self._store.execute(
            "UPDATE store.notifications SET dismissed = true WHERE list_contains(?, id)", [ids]
        )
        self._announce()

    async def withdraw_warnings(self, task_id: str) -> None:
        """Timon's own about a task."""
        await self._store.execute(
            "UPDATE store.notifications SET dismissed = true"
            " WHERE task_id = ? AND sender_kind = 'system' AND level = 'warning' AND NOT dismissed",
            [task_id],
        )
        self._announce()

    def _announce(self) -> None:
        self._events.publish(ChangedEvent(topic="notifications"))
