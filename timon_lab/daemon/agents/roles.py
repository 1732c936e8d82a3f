"""Roles. Of a built-in one only what was changed is stored, so the rest follows upgrades."""

import asyncio
import json
from typing import Any

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Store
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.organisation import Project, Role, RoleDefaults

from .credentials import refuse_credentials
from .docs import as_read, require_fit
from .names import require_colour, require_label
from .settings import MODEL_SETTINGS
from .shipped_roles import SHIPPED


def checked_role(name: str, changes: dict[str, Any]) -> dict[str, Any]:
    checked = dict(changes)
    require_label("role", name)
    if "prompt" in changes:
        checked["prompt"] = prompt = as_read(changes["prompt"]).strip()
        if prompt or name.strip().lower() in SHIPPED:
            require_fit(f"The prompt of the role {name}", prompt)
    refuse_credentials(f"The description of the role {name}", changes.get("description", ""))
    if masker.within(changes) != changes:
        raise TimonError(
            "invalid",
            f"The role {name} would hold a value from the vault. Write its variable's name instead.",
        )
    if "colour" in changes:
        checked["colour"] = require_colour(changes["colour"])
    return checked


class Roles:
    def __init__(self, store: Store, events: EventStream) -> None:
        self._store, self._events = store, events
        self._stored: dict[str, dict[str, Any]] = {}
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.roles"):
            self._stored[row["name"]] = json.loads(row["settings"])

    def all(self) -> list[Role]:
        return [self.named(name) for name in (*SHIPPED, *sorted(self._stored.keys() - SHIPPED.keys()))]

    def find(self, name: str | None) -> Role | None:
        key = (name or "").strip().lower()
        if shipped := SHIPPED.get(key):
            changed = self._stored.get(key, {})
            return shipped.model_copy(update=changed | {"modified": "prompt" in changed})
        return Role(name=key, **self._stored[key]) if key in self._stored else None

    def named(self, name: str) -> Role:
        if role := self.find(name):
            return role
        hint = did_you_mean(name, {*SHIPPED, *self._stored}) or " `timon role list` shows them."
        raise TimonError("not_found", f"There is no role named {name!r}.{hint}")

    def prompt_of(self, role: str | None) -> str | None:
        return found.prompt or None if (found := self.find(role)) else None

    def defaults(self, role: str | None, project: Project | None, given: dict[str, Any]) -> dict[str, Any]:
        """What a new agent takes from its role, and from what its project says of that role."""
        in_project = project.role_defaults.get((role or "").strip().lower()) if project else None
        settings: dict[str, Any] = {}
        for source in filter(None, (self.find(role), in_project)):
            offered = source.model_dump(include=set(RoleDefaults.model_fields), exclude_none=True)
            settings = _without_other_model(settings, offered) | offered
        return _without_other_model(settings, given)

    async def put(self, name: str, changes: dict[str, Any]) -> Role:
        changes, key = await asyncio.to_thread(checked_role, name, changes), name.strip().lower()
        async with self._changing:
            stored = self._stored.get(key, {}) | changes
            if shipped := SHIPPED.get(key):
                stored = {field: value for field, value in stored.items() if value != getattr(shipped, field)}
            await self._store.execute(
                "INSERT OR REPLACE INTO store.roles VALUES (?, ?)", [key, json.dumps(stored)]
            )
            self._stored[key] = stored
        self._events.publish(ChangedEvent(topic="roles"))
        return self.named(key)

    async def reset(self, name: str, everything: bool) -> Role:
        if not (role := self.named(name)).builtin:
            raise TimonError(
                "invalid", f"{role.name} is your own role, so it has no shipped prompt to go back to."
            )
        fields = {"prompt", *(self._stored.get(role.name, ()) if everything else ())}
        return await self.put(role.name, SHIPPED[role.name].model_dump(include=fields))

    async def delete(self, name: str) -> None:
        async with self._changing:
            if (role := self.named(name)).builtin:
                raise TimonError(
                    "invalid", f"{role.name} is built in, and cannot be deleted. Edit or reset it."
                )
            await self._store.execute("DELETE FROM store.roles WHERE name = ?", [role.name])
            del self._stored[role.name]
        self._events.publish(ChangedEvent(topic="roles"))


def _without_other_model(defaults: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """A default model means nothing once another backend or a profile is chosen, nor the other way round."""
    other_backend = chosen.get("backend") and chosen["backend"].lower() != defaults.get("backend")
    if chosen.get("profile") or (other_backend and (defaults.get("backend") or defaults.get("profile"))):
        return {key: value for key, value in defaults.items() if key not in MODEL_SETTINGS}
    return {key: value for key, value in defaults.items() if key != "profile" or not chosen.get("model")}
