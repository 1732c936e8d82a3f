"""Remembered answers: "Always allow" in the database, and the others while a process or a map lives."""

from collections.abc import Callable
from dataclasses import dataclass

from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.ownership import require_steers, steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.missions import Mission
from timon_lab.model.requests import Permission

from .policy import Reach


@dataclass(frozen=True)
class Grant:
    agent_id: str
    reach: str
    shown: Permission
    session: str | None = None
    """The mission or the map that it ends with."""


class Permissions:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._grants: dict[str, Grant] = {}

    async def load(self) -> None:
        for row in await self._store.rows(
            "SELECT p.*, a.name AS agent FROM store.permissions p JOIN store.agents a ON a.id = p.agent_id"
            " WHERE a.deleted_at IS NULL ORDER BY p.granted_at"
        ):
            self._grants[row["id"]] = Grant(row["agent_id"], row["reach"], Permission(**row, scope="always"))

    def of(self, agent_id: str | None) -> list[Permission]:
        return [grant.shown for grant in self._grants.values() if agent_id in (None, grant.agent_id)]

    def reaches(self, mission: Mission, *, always: bool = True) -> set[str]:
        return {
            grant.reach
            for grant in self._grants.values()
            if (grant.agent_id, grant.shown.account) == (mission.agent_id, mission.owner)
            and grant.session in (None, mission.id, mission.batch_id)
            and (always or grant.session)
        }

    def remember(self, mission: Mission, reach: Reach, always: bool) -> Callable[[Connection], None]:
        """Applies at once. Returns the write to commit together with the answer."""
        shown = Permission(
            id=new_id(),
            agent=mission.agent,
            scope="always" if always else "session",
            mission_id=None if always else mission.id,
            covers=reach.covers,
            account=mission.owner,
            granted_at=now(),
        )
        session = None if always else mission.id if mission.turn > 1 else mission.batch_id or mission.id
        self._grants[shown.id] = Grant(mission.agent_id, reach.key, shown, session)
        self._events.publish(ChangedEvent(topic="permissions"))
        row = shown.model_dump(include={"id", "account", "covers", "granted_at"})
        rows = [row | {"agent_id": mission.agent_id, "reach": reach.key}] if always else []
        return lambda connection: insert(connection, "permissions", rows)

    async def revoke(self, caller: Principal, permission_id: str) -> None:
        if permission_id not in self._grants:
            raise TimonError(
                "not_found", f"There is no permission {permission_id!r}. `timon permission list` shows them."
            )
        if "agents:manage" not in caller.rights:
            require_steers(caller, self._grants[permission_id].shown.account, "This permission")
        await self._store.execute("DELETE FROM store.permissions WHERE id = ?", [permission_id])
        self._forget(lambda grant: grant.shown.id == permission_id)

    async def forget_agent(self, agent_id: str) -> None:
        await self._store.execute("DELETE FROM store.permissions WHERE agent_id = ?", [agent_id])
        self._forget(lambda grant: grant.agent_id == agent_id)

    def rename(self, agent_id: str, name: str) -> None:
        for shown in self.of(agent_id):
            shown.agent = name
        self._events.publish(ChangedEvent(topic="permissions"))

    def end_session(self, session: str, caller: Principal | None = None) -> None:
        self._forget(lambda it: it.session == session and (not caller or steers(caller, it.shown.account)))

    def _forget(self, unwanted: Callable[[Grant], bool]) -> None:
        kept = {key: grant for key, grant in self._grants.items() if not unwanted(grant)}
        if len(kept) != len(self._grants):
            self._grants = kept
            self._events.publish(ChangedEvent(topic="permissions"))
