"""The model profiles, and what they make of an agent's settings."""

from typing import Any

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.stages import as_auditor
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.backends.credentials import Credential
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.profiles import Profile
from timon_lab.model.stages import is_auditor


def no_profile(name: str) -> TimonError:
    return TimonError("not_found", f"You have no profile named {name!r}. `timon profile list` shows yours.")


class Profiles:
    def __init__(
        self, home: Home, store: Store, events: EventStream, backends: Backends, agents: Agents, vault: Vault
    ) -> None:
        self._store, self._events, self._backends, self._vault = store, events, backends, vault
        self.all: dict[str, Profile] = {}
        self._replaced: dict[tuple[str, str], Profile] = {}
        """By name and backend: what a profile was before it moved on, for the missions that stayed."""
        agents.checks.append(self._checked)
        vault.settings.append(lambda: {f"profile {name}": each for name, each in self.all.items()})
        backends.key_named = lambda name: vault.value(name, None)

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.profiles"):
            profile = Profile.model_validate_json(row["settings"])
            if row["replaced"]:
                self._replaced[profile.name, profile.backend] = profile
            else:
                self.all[profile.name] = profile

    def given_to(self, account: str) -> list[Profile]:
        return [each for _, each in sorted(self.all.items()) if each.is_given_to(account)]

    def named(self, name: str, account: str) -> Profile:
        if (profile := self.all.get(name.strip().lower())) is None or not profile.is_given_to(account):
            raise no_profile(name)
        return profile

    def followed_by(self, agent: Agent) -> Profile | None:
        if agent.profile:
            return self.all.get(agent.profile)
        defaults = [each for each in self.given_to(agent.owner) if each.default]
        defaults.sort(key=lambda each: each.owner != agent.owner)
        return next((each for each in defaults if each.backend == agent.backend), None)

    def resolve(self, agent: Agent, stage: str | None = None) -> Agent:
        """The agent with the backend, model, thinking and profile that a new mission would have."""
        if stage and is_auditor(stage):
            return self.resolve(as_auditor(self.resolve(agent), stage))
        if (profile := self.followed_by(agent)) is None:
            return agent
        # One CLI's model names mean nothing to another.
        own = {"model": agent.model, "thinking": agent.thinking} if agent.backend == profile.backend else {}
        values = {name: own.get(name) or getattr(profile, name) for name in ("model", "thinking")}
        return agent.model_copy(update={**values, "backend": profile.backend, "profile": profile.name})

    def has_key(self, agent: Agent) -> bool:
        """Whether its profile's key is in the vault."""
        profile = self.followed_by(agent)
        return bool(profile and profile.secret and self._vault.value(profile.secret, agent))

    def credential(
        self, name: str | None, backend: str, agent: Agent | None, account: str
    ) -> Credential | None:
        """What a profile signs in with on this backend. Raises `Interrupted`: no other key may stand in."""
        if name is None:
            return None
        now = self.all.get(name)
        profile = now if now and now.backend == backend else self._replaced.get((name, backend))
        if now is None or profile is None or not now.is_given_to(account):
            raise Interrupted(
                "not_signed_in",
                f"The profile {name} was removed, or is not given to {account}. "
                "Get it back, or choose another for the agent and start a new chat.",
            )
        key = self._vault.value(profile.secret, agent) if profile.secret else None
        if profile.secret and key is None:
            raise Interrupted(
                "not_signed_in",
                f"The key of profile {name} is not in the vault for {agent.name if agent else 'everyone'}. "
                f"Run `timon vault put {profile.secret} --no-variable`.",
            )
        return Credential(key, profile.folder, profile.variable) if key or profile.folder else None

    def users_of(self, secret: str, account: str) -> list[str]:
        profiles = [f"profile {each.name}" for each in self.given_to(account) if each.secret == secret]
        return profiles + [
            f"gateway {each.name}" for each in self._backends.gateways if each.secret == secret
        ]

    async def put(self, profile: Profile) -> None:
        """The caller holds `Agents.changing`."""
        profiles, replaced = dict(self.all), dict(self._replaced)
        if (before := profiles.get(profile.name)) and before.backend != profile.backend:
            replaced[before.name, before.backend] = before
        for other in self.all.values():
            if profile.default and (other.backend, other.owner) == (profile.backend, profile.owner):
                profiles[other.name] = other.model_copy(update={"default": False})
        await self._save(profiles | {profile.name: profile}, replaced)

    async def remove(self, name: str) -> None:
        """The caller holds `Agents.changing`."""
        await self._save(
            {key: each for key, each in self.all.items() if key != name},
            {key: each for key, each in self._replaced.items() if each.name != name},
        )

    async def _save(self, profiles: dict[str, Profile], replaced: dict[tuple[str, str], Profile]) -> None:
        rows = [
            {"name": each.name, "settings": each.model_dump_json(), "replaced": group is replaced}
            for group in (profiles, replaced)
            for each in group.values()
        ]

        def write(connection: Connection) -> None:
            connection.execute("DELETE FROM store.profiles")
            insert(connection, "profiles", rows)

        await self._store.write(write)
        self.all, self._replaced = profiles, replaced
        self._events.publish(ChangedEvent(topic="profiles"))

    def _checked(self, caller: Principal, changes: dict[str, Any]) -> dict[str, Any]:
        """Naming a profile drops the agent's own model, and naming only a backend drops its profile."""
        keys = [key for key in ("profile", "fallback_profile") if changes.get(key)]
        names = {key: self.named(changes[key], caller.account).name for key in keys}
        if "profile" in names:
            backend = self.all[names["profile"]].backend
            return {"model": None, "thinking": None, **changes, **names, "backend": backend}
        return changes | names | ({"profile": None} if "backend" in changes else {})
