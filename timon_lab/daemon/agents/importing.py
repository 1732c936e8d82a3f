"""Bringing agents in from exports. All of them are checked before any is changed."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from timon_lab.daemon.core.modes import is_above
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.home import typed_path
from timon_lab.model.agents import Agent, ImportedAgent
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Role

from .chart import leads_of
from .credentials import without_secrets
from .directory import Agents, require_own
from .docs import SYSTEM_PROMPT, DocFolder, as_read, require_doc_name, require_fit
from .exports import Document, Entry
from .holder import require_keeps_seat
from .pictures import decode_picture
from .rights import require_privilege
from .role_operations import checked_defaults
from .roles import Roles, checked_role
from .settings import MODEL_SETTINGS, SETTINGS, changed_from

LINKS = ("reports_to", "orchestrates")
ROLE_FIELDS = Role.model_fields.keys() - {"name", "builtin", "modified", "agents"}


@dataclass
class _Arrival:
    entry: Entry
    present: Agent | None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@contextmanager
def _about(whom: str) -> Iterator[None]:
    try:
        yield
    except TimonError as error:
        raise TimonError(error.code, f"Nothing was imported, because of {whom}. {error.message}") from None


def _require_content(entry: Entry) -> None:
    names = [name.lower() for name in entry.docs]
    if SYSTEM_PROMPT not in names:
        raise TimonError("invalid", f"Its `docs` lack {SYSTEM_PROMPT}. Add one.")
    if len(set(names)) < len(names):
        raise TimonError("invalid", "Two of its docs differ only in letter case. Remove or rename one.")
    for name, text in entry.docs.items():
        require_doc_name(name)
        require_fit(name, text)
    if entry.picture:
        decode_picture(entry.picture)
    require_spelling(entry)


def _is_export_of(folder: DocFolder, name: str, text: str) -> bool:
    """Saving it would only put `***` in place of what the export left out."""
    return (old := folder.find(name)) is not None and without_secrets(old.text) == as_read(text)


def require_spelling(entry: Entry) -> None:
    known = {*Entry.model_fields, "skills", "servers"}
    for key in sorted((entry.model_extra or {}).keys() - known):
        # Any other key may be another noun's, but a misspelt `denied_tools` must not be dropped unseen.
        if get_close_matches(key[:100].lower().replace("-", "_"), known, cutoff=0.85):
            hint = did_you_mean(key, known)
            raise TimonError("invalid", f"There is no setting {key!r}.{hint}")


class Import:
    def __init__(
        self, agents: Agents, roles: Roles, caller: Principal, cwd: str | None, backend: str | None
    ) -> None:
        self._agents, self._roles, self._caller = agents, roles, caller
        self._overrides = {name: value for name, value in {"cwd": cwd, "backend": backend}.items() if value}
        self._arrivals: dict[str, _Arrival] = {}
        self._new_roles: dict[str, dict[str, Any]] = {}

    async def plan(self, documents: list[Document]) -> list[ImportedAgent]:
        chart = self._agents.chart()
        for entry in (entry for document in documents for entry in document.agents):
            with _about(f"the agent {entry.name[:100]!r}"):
                entry.name = entry.name.strip().lower()
                if entry.name in self._arrivals:
                    raise TimonError("invalid", "It comes twice. Keep one of the two.")
                if entry.name not in chart:
                    self._agents.require_free(entry.name)
                self._arrivals[entry.name] = arrival = _Arrival(entry, chart.get(entry.name))
                await asyncio.to_thread(_require_content, entry)
                self._settle(arrival)
                for each in self._agents.belongings:
                    await each.check_import(self._caller, entry.model_dump())
        self._link(chart)
        for role in (role for document in documents for role in document.roles):
            with _about(f"the role {role.name[:100]!r}"):
                self._plan_role(role)
        return self._report()

    async def carry_out(self) -> list[ImportedAgent]:
        agents, caller = self._agents, self._caller
        for name, settings in self._new_roles.items():
            await self._roles.put(name, settings)
        # Leads first, so that no line is ever a cycle or leads nowhere.
        chart = agents.chart() | {name: each.entry for name, each in self._arrivals.items()}
        for name in sorted(self._arrivals, key=lambda name: len(list(leads_of(chart, name)))):
            await self._save(self._arrivals[name])
        for name, arrival in self._arrivals.items():
            if arrival.entry.orchestrates:
                await agents.update(
                    caller, name, {"orchestrates": arrival.entry.orchestrates}, change="imported"
                )
            for each in agents.belongings:
                arrival.notes += await each.adopt(caller, agents.named(name), arrival.entry.model_dump())
        return self._report()

    def _report(self) -> list[ImportedAgent]:
        return [
            ImportedAgent(name=name, replaced=each.present is not None, notes=each.notes)
            for name, each in self._arrivals.items()
        ]

    def _settle(self, arrival: _Arrival) -> None:
        """Fits its settings to this machine."""
        entry, present = arrival.entry, arrival.present
        settings = entry.model_dump(include=set(SETTINGS) - {"picture", *LINKS}) | self._overrides
        settings["backend"] = settings["backend"] or (
            present.backend if present else self._agents.backends.default_name()
        )
        if entry.backend and settings["backend"].lower() != entry.backend.lower():
            settings |= {"model": None, "thinking": None, "profile": None}
            settings["reader_model"] = entry.reader_backend and entry.reader_model
        if "cwd" not in self._overrides and not (entry.cwd and typed_path(entry.cwd).is_dir()):
            lack = (
                f"Its working folder {entry.cwd} is not on this machine"
                if entry.cwd
                else "It names no working folder"
            )
            if present is None:
                raise TimonError("invalid", f"{lack}. Give it one with `cwd`.")
            settings["cwd"] = present.cwd
            arrival.notes.append(f"{lack}, so it keeps {present.cwd}.")
        if (reader := entry.reader_backend) and not self._is_backend(reader):
            arrival.notes.append(f"There is no backend {reader} here for its reader, so large reads are off.")
            settings |= {"large_reads": "off", "reader_backend": None, "reader_model": None}
        if not self._is_backend(settings["backend"]):
            raise TimonError(
                "not_found",
                f"There is no backend {settings['backend']!r} here. Add it, or pass another `backend`.",
            )
        for key in ("profile", "fallback_profile"):
            if settings[key] and not self._is_profile(settings[key]):
                arrival.notes.append(f"There is no profile {settings[key]} here, so its {key} is cleared.")
                settings[key] = None
        if entry.backend and (fitted := self._agents.on_profile(self._caller, settings)) != settings:
            arrival.notes.append(
                f"The profile {entry.profile} is on {fitted['backend']} here, so it runs there, "
                "with the profile's model."
            )
            settings = fitted
        self._hold_to_policy(arrival, settings)
        arrival.settings = self._agents.checked(self._caller, entry.name, settings)
        if present:
            require_own(self._caller, present)
            require_keeps_seat(present.model_copy(update=arrival.settings))
        require_privilege(self._caller, entry.name, present, entry)
        for stage, own in entry.stage_settings.items():
            if own.system_skills_off:
                arrival.notes.append(f"On {stage} it goes without {', '.join(own.system_skills_off)}.")
        if entry.permission_mode == "bypass":
            arrival.notes.append("It runs in bypass mode: nothing that it does needs approval.")
        if new := [rule for rule in entry.allowed_tools if not present or rule not in present.allowed_tools]:
            arrival.notes.append(f"It may use these without asking: {', '.join(new)}.")

    def _hold_to_policy(self, arrival: _Arrival, settings: dict[str, Any]) -> None:
        policy, entry, present = self._agents.policy, arrival.entry, arrival.present
        if is_above(entry.permission_mode, highest := policy.highest_permission_mode):
            arrival.notes.append(
                f"The operator's policy lowers its mode from {entry.permission_mode} to {highest}."
            )
            entry.permission_mode = settings["permission_mode"] = highest
        settings["launcher"] = policy.required_launcher or entry.launcher
        if present and present.launcher and not settings["launcher"]:
            arrival.notes.append(f"It no longer runs through the launcher {present.launcher}.")

    def _is_backend(self, name: str) -> bool:
        return any(each.name == name.lower() for each in self._agents.backends.describe_all())

    def _is_profile(self, name: str) -> bool:
        try:
            self._agents.checked(self._caller, "", {"profile": name})
        except TimonError:
            return False
        return True

    def _link(self, present: dict[str, Agent]) -> None:
        chart = present | {name: each.entry for name, each in self._arrivals.items()}
        for arrival in self._arrivals.values():
            entry = arrival.entry
            lead, listed = (
                (entry.reports_to or "").lower(),
                [each.lower() for each in entry.orchestrates or ()],
            )
            if lead and lead not in chart:
                arrival.notes.append(f"There is no agent {lead} here, so it reports to nobody.")
            if missing := [each for each in listed if each not in chart]:
                arrival.notes.append(f"Not here, so left off its hand-set list: {', '.join(missing)}.")
            entry.reports_to = lead if lead in chart else None
            entry.orchestrates = entry.orchestrates and [each for each in listed if each in chart]
        for name in self._arrivals:
            if name in leads_of(chart, name):
                with _about(f"the agent {name!r}"):
                    raise TimonError(
                        "invalid", "Its reporting line would lead back to it. Clear a `reports_to`."
                    )

    def _plan_role(self, role: Role) -> None:
        name, known = role.name.strip().lower(), self._roles.find(role.name)
        notes = []
        if known is None:
            given = role.model_dump(include=ROLE_FIELDS, exclude_none=True)
            if role.profile and not self._is_profile(role.profile):
                del given["profile"]
            given = self._agents.on_profile(self._caller, given)
            if (backend := given.get("backend")) and not self._is_backend(backend):
                given = {key: value for key, value in given.items() if key not in MODEL_SETTINGS}
                if other := self._overrides.get("backend"):
                    given["backend"] = other
                notes.append(
                    f"There is no backend {backend} here for the role {name}, so it has {other or 'none'}."
                )
            self._new_roles[name] = checked_role(
                name, given | checked_defaults(self._agents, self._caller, name, None, given)
            )
        elif known.prompt != role.prompt.strip():
            notes.append(f"The role {name} was here already and differs from the file's. Yours is kept.")
        for arrival in self._arrivals.values():
            if (arrival.entry.role or "").lower() == name:
                arrival.notes += [note for note in notes if note not in arrival.notes]

    async def _save(self, arrival: _Arrival) -> None:
        agents, caller, entry = self._agents, self._caller, arrival.entry
        settings = arrival.settings | {"reports_to": entry.reports_to}
        settings["picture"] = await agents.pictures.keep(entry.picture) if entry.picture else None
        if not entry.orchestrates:
            settings["orchestrates"] = entry.orchestrates
        if arrival.present is None:
            await agents.create(caller, entry.name, entry.docs, {"orchestrates": [], **settings}, "imported")
            return
        agent = await agents.update(
            caller, entry.name, changed_from(arrival.present, settings), change="imported"
        )
        folder, copied = DocFolder(agent.folder), set()
        for doc in await agents.docs.look(agent):
            with suppress(TimonError):
                if copy := await asyncio.to_thread(folder.copy_if_unreadable, doc.name):
                    copied.add(doc.name)
                    arrival.notes.append(f"{doc.name} was over 2 MB or not UTF-8. It is kept as {copy}.")
        for name, text in entry.docs.items():
            try:
                if not await asyncio.to_thread(_is_export_of, folder, name, text):
                    await agents.save_doc(caller, agent, name, text)
            except TimonError as error:
                if error.code != "conflict":
                    raise
                arrival.notes.append(f"{name} was left as it is. {error.message}")
        wanted = {name.lower() for name in entry.docs}
        for doc in await agents.docs.look(agent):
            if doc.name.lower() not in wanted:
                await agents.docs.remove(caller, agent, doc.name)
                kept = "" if doc.name in copied else " Its versions are kept."
                arrival.notes.append(f"{doc.name} is not in the file, so it was removed.{kept}")
