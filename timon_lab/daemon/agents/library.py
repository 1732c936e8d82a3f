"""The operator's agents. Each start brings them into the home as their files have them."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.home import typed_path
from timon_lab.model.errors import TimonError
from timon_lab.text import decode

from .directory import PERSONAL, Agents
from .exports import Document, Entry, parse
from .importing import Import, require_spelling
from .roles import Roles
from .seat import working_folder
from .trash import Trash

log = logging.getLogger(__name__)


def _files(folders: list[str]) -> list[Path]:
    listed = (file for folder in folders for file in sorted(Path(folder).expanduser().iterdir()))
    return [file for file in listed if file.suffix.lower() == ".json" and not file.name.startswith(".")]


def _read(file: Path) -> Document:
    try:
        return parse("The file", decode(file.read_bytes(), "The file"))
    except OSError as error:
        raise TimonError(
            "invalid", f"The file cannot be read: {error.strerror}. Let every user read it."
        ) from None


def _linked_to(document: Document) -> set[str]:
    links = (name for each in document.agents for name in (each.reports_to, *(each.orchestrates or ())))
    return {name.lower() for name in links if name}


class AgentLibrary:
    def __init__(self, agents: Agents, roles: Roles) -> None:
        self._agents, self._roles = agents, roles
        self._timon = Principal.system()

    async def open(self, served_folder: str) -> None:
        """A file with a mistake is reported, and the agents that it gave before stay as they are."""
        agents, named, complete = self._agents, set[str](), True
        agents.library = set(await read_setting(agents.store, "library_agents", []))
        unlinked: list[tuple[Document, set[str]]] = []
        for file in _files(agents.policy.agent_folders):
            try:
                document = self._share_of(file, await asyncio.to_thread(_read, file), named)
                await self._bring(document, served_folder)
                unlinked.append((document, _linked_to(document) - agents.names()))
            except TimonError as error:
                self._report(file, error.message)
                complete = False
        for document, lacked in unlinked:
            # A later file has brought a lead of theirs, or one whom they orchestrate.
            if lacked & agents.names():
                with suppress(TimonError):  # The lines would make a circle.
                    await self._bring(document, served_folder)
        withdrawn = [each for each in agents.all() if each.library and each.name not in named]
        for agent in withdrawn if complete else ():
            with suppress(TimonError):  # The holder of the main seat stays, as the user's own.
                await Trash(agents).put(self._timon, agent.name)
            await self._keep(agents.library - {agent.id})

    def _share_of(self, file: Path, document: Document, named: set[str]) -> Document:
        """Without the agents whose names are taken."""
        agents, entries = self._agents, []
        for entry in document.agents:
            name = entry.name.strip().lower()
            if name in named:
                self._report(file, f"An earlier file has an agent {name} too. Rename one of them.")
            elif (present := agents.find(name)) and not present.library:
                self._report(file, f"You have an agent {name} of your own. Rename it, and restart Timon.")
            else:
                # Here, since fitting it drops the keys that it does not know.
                require_spelling(entry)
                named.add(name)
                entries.append(entry)
        return document.model_copy(update={"agents": entries})

    async def _bring(self, document: Document, served_folder: str) -> None:
        agents, entries = self._agents, [self._fitted(each, served_folder) for each in document.agents]
        arrival = Import(agents, self._roles, self._timon, None, None)
        await arrival.plan([document.model_copy(update={"agents": entries})])
        try:
            await arrival.carry_out()
        finally:
            arrived = filter(None, (agents.find(each.name) for each in entries))
            await self._keep(agents.library | {each.id for each in arrived})

    def _fitted(self, entry: Entry, served_folder: str) -> Entry:
        """With the user's own choices, and without the memory or grants of whoever exported it."""
        fields = entry.model_dump(include={*Entry.model_fields, "skills"})
        if present := self._agents.find(entry.name.strip()):
            fields |= present.model_dump(include=set(PERSONAL))
            if present.profile:
                # Choosing it dropped the file's model, which may be another backend's.
                fields |= present.model_dump(include={"backend", "model", "thinking"})
        if not typed_path(fields["cwd"] or "\0").is_dir():
            fields["cwd"] = working_folder(Path(served_folder), self._agents.home.workspace)
        return Entry(**fields)

    async def _keep(self, ids: set[str]) -> None:
        if ids != self._agents.library:
            await keep_setting(self._agents.store, "library_agents", sorted(ids))
            self._agents.library = ids

    def _report(self, file: Path, problem: str) -> None:
        log.warning("Timon left out some of the library's %s: %s", file, problem)
        self._agents.library_problems.append(f"{file}: {problem}")
