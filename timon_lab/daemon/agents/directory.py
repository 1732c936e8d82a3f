"""The saved agents. Few and often asked for, so they are all kept in memory too."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.daemon.store.database import Connection, Store, insert, update
from timon_lab.home import Home
from timon_lab.model.agent_history import SettingsChange
from timon_lab.model.agents import Agent, DocInfo, PermissionMode
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from . import history
from .belongings import Belongings
from .chart import leads_of
from .docs import SYSTEM_PROMPT, require_fit, stage_of_doc
from .holder import Holder, require_keeps_seat
from .limits import require_permitted
from .names import name_problem
from .pictures import Pictures
from .poles import Poles
from .projects import Projects
from .rights import Actor, Grants, require_person_for_auditor, require_privilege
from .settings import MODEL_SETTINGS, agent_of, moves_reader, row_of, tidied
from .stages import REPOSITORY_ROLES
from .teams import Teams
from .versions import Docs

PERSONAL = frozenset({"cwd", "profile", "fallback_profile"})
"""What each user chooses for an agent of the operator's library."""


def require_own(caller: Principal, agent: Agent) -> None:
    if agent.library and caller.kind != "system":
        raise TimonError(
            "forbidden",
            f"{agent.name} comes from the operator's library, and is read-only but for its working folder, "
            "profiles and MCP servers. Duplicate it, and change the copy.",
        )


class Agents:
    """Stored records name other agents by ID; those handed out, by name."""

    def __init__(self, home: Home, store: Store, events: EventStream, backends: Backends) -> None:
        self.home, self.store, self.events, self.backends = home, store, events, backends
        self.policy = backends.policy
        self.library: set[str] = set()
        """The IDs of those that come from the operator's library."""
        self.library_problems: list[str] = []
        self.in_sandbox: Callable[[str], bool] = lambda _: False
        """Of a mission, by its ID."""
        self.docs, self.pictures, self.projects = (
            Docs(store, events),
            Pictures(store),
            Projects(store, events),
        )
        self.poles, self.teams = Poles(store, events), Teams(store, events)
        self._stored: dict[str, Agent] = {}
        self._ids: dict[str, str] = {}
        self.seat = Holder(store)
        self.changing = asyncio.Lock()
        self.belongings: list[Belongings] = [self.teams]
        self.checks: list[Callable[[Principal, dict[str, Any]], dict[str, Any]]] = []
        """From the nouns above: each takes the caller and changed settings, and returns them checked."""
        self.limits: list[Callable[[Principal, Agent | None, Agent], None]] = []
        """From the nouns above: each raises unless the caller may turn the first agent into the second."""
        self.grants: Grants = lambda _: set()
        self.highest_mode: Callable[[str], PermissionMode | None] = lambda _: None
        """Of a mission, by its ID."""
        self.chain: Callable[[str], Chain] = lambda _: NO_CHAIN
        """Of a mission, by its ID."""

    async def load(self) -> None:
        for each in (self.projects, self.poles, self.teams, self.seat):
            await each.load()
        for row in await self.store.rows("SELECT * FROM store.agents WHERE deleted_at IS NULL"):
            self._stored[row["id"]], self._ids[row["name"]] = agent_of(row, self.home.agents), row["id"]

    def all(self) -> list[Agent]:
        return [self.named(name) for name in sorted(self._ids)]

    def main(self) -> Agent:
        """The holder of the main seat."""
        return self.with_id(self.seat.holder)

    async def move_seat(self, heir: Agent, *, follows_backends: bool = False) -> None:
        await self.seat.save(heir.id, follows_backends)
        self._announce(False)

    def names(self) -> set[str]:
        return set(self._ids)

    def chart(self) -> dict[str, Agent]:
        return {agent.name: agent for agent in self.all()}

    def chart_with(self, lead_id: str, name: str) -> dict[str, Agent]:
        """With the lines to a deleted agent as they would be if it came back under this name."""
        return {
            each.name: each.model_copy(update={"reports_to": name})
            if self._stored[each.id].reports_to == lead_id
            else each
            for each in self.all()
        }

    def name_of(self, agent_id: str | None) -> str | None:
        """None for one that was deleted."""
        return self._stored[agent_id].name if agent_id in self._stored else None

    def with_id(self, agent_id: str | None) -> Agent:
        if agent_id not in self._stored:
            raise TimonError(
                "not_found", "This mission's agent was deleted. Start a mission with another agent."
            )
        return self.shown(self._stored[agent_id])

    def named(self, name: str) -> Agent:
        if agent_id := self._ids.get(name.lower()):
            return self.with_id(agent_id)
        hint = did_you_mean(name, self._ids) or " `timon list` shows them all."
        raise TimonError("not_found", f"There is no agent named {name!r}.{hint}")

    def find(self, name: str | None) -> Agent | None:
        return self.named(name) if name and name.lower() in self._ids else None

    def first(self, wanted: Callable[[Agent], bool]) -> Agent | None:
        """The oldest."""
        found = min(filter(wanted, self._stored.values()), key=lambda each: each.created_at, default=None)
        return found and self.shown(found)

    def shown(self, stored: Agent) -> Agent:
        listed, project = stored.orchestrates, self.projects.find(stored.project)
        return stored.model_copy(
            update={
                "reports_to": self.name_of(stored.reports_to),
                "orchestrates": listed and sorted(filter(None, map(self.name_of, listed))),
                "picture": stored.picture or (project.picture if project else None),
                "own_picture": stored.picture is not None,
                "main": stored.id == self.seat.holder,
                "library": stored.id in self.library,
                # Here, so that the policy holds for what was saved before it came.
                "permission_mode": capped(stored.permission_mode, self.policy.highest_permission_mode),
                "launcher": self.policy.required_launcher or stored.launcher,
            }
        )

    def mode_of(self, caller: Principal) -> PermissionMode:
        """The mode that a calling agent's mission runs in."""
        own = capped(self.with_id(caller.agent_id).permission_mode, caller.highest_mode)
        return capped(own, self.highest_mode(caller.mission_id or ""))

    def is_sandboxed(self, caller: Principal) -> bool:
        if caller.kind != "agent":
            return False
        return self.in_sandbox(caller.mission_id or "") or self.with_id(caller.agent_id).launcher == SANDBOX

    def chain_of(self, caller: Principal) -> Chain:
        """The triggers that led to a call. What the call makes keeps them."""
        return max(caller.chain, self.chain(caller.mission_id or ""))

    def actor(self, caller: Principal) -> Actor | None:
        """None unless an agent is calling."""
        if caller.kind != "agent":
            return None
        agent = self.with_id(caller.agent_id)
        if self.is_sandboxed(caller):
            agent = agent.model_copy(update={"launcher": SANDBOX})

        def is_builtin(backend: str) -> bool:
            return self.backends.get(backend).describe().builtin

        mode = self.mode_of(caller)
        return Actor(agent, mode, self.chart(), self.grants, self.projects.folder_of, is_builtin)

    def require_orchestrates(self, caller: Principal, target: Agent, doing: str) -> None:
        """People pass. `doing` comes before the target's name in the refusal: "change the skills of"."""
        if actor := self.actor(caller):
            actor.require_orchestrates(target, doing)

    def require_outranks(self, caller: Principal, target: Agent, doing: str) -> None:
        """As `require_orchestrates`, and the target is not above the caller's mode."""
        if actor := self.actor(caller):
            actor.require_outranks(target, doing)

    def require_may_change(self, caller: Principal, target: Agent, doing: str) -> None:
        """As `require_outranks`, and the target is not the library's."""
        require_own(caller, target)
        self.require_outranks(caller, target, doing)

    def require_may_write(self, caller: Principal, target: Agent, file: str) -> None:
        self.require_may_change(caller, target, "change the docs of")
        require_person_for_auditor(caller, stage_of_doc(file), "prompt")

    def require_free(self, name: str) -> None:
        if problem := name_problem(name, self._ids):
            raise problem

    async def save_doc(
        self, caller: Principal, agent: Agent, file: str, text: str, *, restored: bool = False
    ) -> DocInfo:
        """With the checks of who may and of what a doc holds, and as a new version."""
        async with self.changing:
            agent = self.with_id(agent.id)
            self.require_may_write(caller, agent, file)
            return await self.docs.save(caller, agent, file, text, restored=restored)

    async def create(
        self,
        caller: Principal,
        name: str,
        docs: Mapping[str, str],
        settings: dict[str, Any],
        change: SettingsChange = "created",
    ) -> Agent:
        for file, text in docs.items():
            await asyncio.to_thread(require_fit, "The prompt" if file == SYSTEM_PROMPT else file, text)
        async with self.changing:
            self.require_free(name)
            agent_id = new_id()
            needs_repository = (settings.get("role") or "").strip().lower() in REPOSITORY_ROLES
            defaults = {"backend": self.backends.default_name(), "needs_repository": needs_repository}
            settings = self.checked(caller, name, defaults | settings)
            own = {"id": agent_id, "name": name, "owner": caller.account, "created_at": now()}
            own["plugin"] = caller.plugin
            agent = Agent(**own, folder=str(self.free_folder(name, agent_id)), **self._by_id(settings))
            self._require_may_save(caller, None, self.shown(agent))
            for file, text in docs.items():
                await self.docs.save(caller, agent, file, text)
            # Before it exists, or an agent in a team could message anyone through one that it makes.
            await self.teams.enrol(agent_id, like=caller.agent_id)
            return await self.keep(caller, agent, change, lambda db: insert(db, "agents", [row_of(agent)]))

    async def update(
        self,
        caller: Principal,
        name: str,
        settings: dict[str, Any],
        prompt: str | None = None,
        change: SettingsChange = "edited",
    ) -> Agent:
        async with self.changing:
            return await self.revise(caller, self.named(name), settings, prompt, change)

    async def revise(
        self,
        caller: Principal,
        before: Agent,
        settings: dict[str, Any],
        prompt: str | None = None,
        change: SettingsChange = "edited",
    ) -> Agent:
        """As `update`, for a caller that holds `changing`."""
        personal = prompt is None and settings.keys() <= PERSONAL and caller.kind == "user"
        if not (before.library and personal):
            self.require_may_change(caller, before, "change")
        require_permitted(self.policy, settings)
        changes = self.checked(caller, before.name, settings)
        if changes.get("backend", before.backend) != before.backend:
            # One CLI's model names mean nothing to another.
            changes = {"model": None, "thinking": None, **changes}
        if moves_reader(before, changes):
            changes = {"reader_model": None, **changes}
        after = self._stored[before.id].model_copy(update=self._by_id(changes))
        self._require_may_save(caller, before, self.shown(after))
        if prompt is not None:
            await self.docs.save(caller, before, SYSTEM_PROMPT, prompt)
        if before.main and caller.kind != "system" and any(map(changes.get, MODEL_SETTINGS)):
            await self.seat.save(before.id, follows_backends=False)
        return before if after == self._stored[before.id] else await self.keep(caller, after, change)

    async def rename(self, caller: Principal, agent: Agent, name: str) -> Agent:
        async with self.changing:
            self.require_may_change(caller, self.with_id(agent.id), "rename")
            self.require_free(name)
            stored = self._stored[self.with_id(agent.id).id]
            return await self.keep(caller, stored.model_copy(update={"name": name}), "renamed")

    async def keep(
        self,
        author: Principal,
        stored: Agent,
        change: SettingsChange,
        first: Callable[[Connection], object] = lambda _: None,
    ) -> Agent:
        """Saves a record and its entry in the history. The caller holds `changing`."""
        if stored.id in leads_of(self._stored | {stored.id: stored}, stored.id):
            # While it was in the trash, its lead was put under one of its reports.
            stored = stored.model_copy(update={"reports_to": None})
        row = row_of(stored)

        def write(connection: Connection) -> None:
            first(connection)
            update(connection, "agents", row | {"deleted_at": None}, ["id"])
            history.record(connection, row, change, author)

        await self.store.write(write)
        self._ids.pop(self.name_of(stored.id) or "", None)
        self._stored[stored.id], self._ids[stored.name] = stored, stored.id
        self._announce(change != "edited")
        return self.shown(stored)

    def forget(self, agent: Agent) -> None:
        del self._stored[agent.id], self._ids[agent.name]
        self._announce(True)

    def free_folder(self, name: str, agent_id: str) -> Path:
        folder = self.home.agents / name
        in_use = folder.exists() or any(each.folder == str(folder) for each in self._stored.values())
        return folder.with_name(f"{name}-{agent_id}") if in_use else folder

    def checked(self, caller: Principal, name: str, settings: dict[str, Any]) -> dict[str, Any]:
        checked = tidied(settings, self.backends)
        if checked.get("reports_to"):
            lead = self.named(checked["reports_to"])
            if lead.name == name or self._ids.get(name, "") in leads_of(self._stored, lead.id):
                raise TimonError(
                    "invalid", f"{name} cannot report to {lead.name}: the line would lead back to {name}."
                )
        for check in self.checks:
            checked = check(caller, checked)
        return checked

    def on_profile(self, caller: Principal, saved: dict[str, Any]) -> dict[str, Any]:
        """Restored or imported settings, less their models if their profile is now on another backend."""
        if not (saved.get("profile") and saved.get("backend")):
            return saved
        backend = self.checked(caller, "", {"profile": saved["profile"]})["backend"]
        if backend == saved["backend"].lower():
            return saved
        stale = {"model", "thinking"} | (set() if saved.get("reader_backend") else {"reader_model"})
        return saved | dict.fromkeys(stale & saved.keys()) | {"backend": backend}

    def _by_id(self, settings: dict[str, Any]) -> dict[str, Any]:
        links: dict[str, Any] = {}
        if settings.get("reports_to"):
            links["reports_to"] = self.named(settings["reports_to"]).id
        if settings.get("orchestrates"):
            links["orchestrates"] = sorted({self.named(each).id for each in settings["orchestrates"]})
        return settings | links

    def _require_may_save(self, caller: Principal, before: Agent | None, after: Agent) -> None:
        require_keeps_seat(after)
        if actor := self.actor(caller):
            actor.require_within(before, after)
        require_privilege(caller, after.name, before, after)
        for limit in self.limits:
            limit(caller, before, after)

    def _announce(self, names_changed: bool) -> None:
        """Roles and projects list their agents; so do templates and budgets, by name alone."""
        for topic in ("agents", "roles", "projects"):
            self.events.publish(ChangedEvent(topic=topic))
        for listing in ("multichats", "budgets") if names_changed else ():
            self.events.publish(ChangedEvent(topic=listing))
