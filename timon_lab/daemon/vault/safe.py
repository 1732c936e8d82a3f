"""The secrets of one home. They are all kept in memory, since all are masked."""

import asyncio
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.masked_logs import mask_logs
from timon_lab.daemon.core.masking import Masker, masker
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.vault import SecretScope

from .sealed import SealedFile
from .values import can_be_masked

MOST_SECRETS = 500
Place = tuple[str, SecretScope, str]


class Entry(BaseModel):
    name: str
    scope: SecretScope
    target: str
    """A project's name, an agent's ID, or nothing."""
    value: str = Field(repr=False)
    variable: bool
    updated_by: str
    updated_at: datetime

    @property
    def place(self) -> Place:
        return self.name, self.scope, self.target


class Contents(BaseModel):
    entries: list[Entry] = []
    kept: dict[str, str] = Field(default={}, repr=False)
    unmasked: set[str] = set()
    """The keys of kept values that are plainly no secret."""

    def drop(self, unwanted: Callable[[Entry], bool]) -> None:
        self.entries = [each for each in self.entries if not unwanted(each)]


class Vault(Belongings):
    def __init__(self, home: Home, events: EventStream, agents: Agents) -> None:
        self._events, self._agents = events, agents
        # Jupyter serves no hidden folder.
        self._folder = home.root / ".vault"
        self._file = self.sealed(self._folder / "secrets")
        self._contents = Contents()
        self._changing = asyncio.Lock()
        self.settings: list[Callable[[], Mapping[str, object]]] = []
        """From the nouns above: the settings that have to stay exact, by whose they are."""

    async def load(self) -> None:
        mask_logs()
        saved = await asyncio.to_thread(self._file.read)
        self._take(Contents.model_validate_json(saved or "{}"))

    @property
    def entries(self) -> list[Entry]:
        return self._contents.entries

    def mask(self, text: str) -> str:
        """With `***` for each stored value."""
        return masker.text(text)

    def environment(self, agent: Agent) -> dict[str, str]:
        """The secrets that become this agent's variables."""
        return {name: each.value for name, each in self._in_scope(agent).items() if each.variable}

    def of_project(self, project: str | None) -> list[str]:
        """The names of a project's own secrets, variables or not."""
        return [each.name for each in self.entries if each.place[1:] == ("project", (project or "").lower())]

    def value(self, name: str, agent: Agent | None) -> str | None:
        """The narrowest secret of this name in the agent's scope. Never for a caller's eyes."""
        entry = self._in_scope(agent).get(name)
        return entry.value if entry else None

    async def put(self, entry: Entry) -> None:
        def replace(contents: Contents) -> None:
            contents.drop(lambda each: each.place == entry.place)
            if len(contents.entries) >= MOST_SECRETS:
                raise TimonError("quota", f"The vault holds {MOST_SECRETS} secrets at most. Remove some.")
            contents.entries.append(entry)

        await self._change(replace)

    async def remove(self, place: Place) -> None:
        await self._change(lambda contents: contents.drop(lambda each: each.place == place))

    async def keep(self, key: str, value: str | None) -> None:
        """Store or drop a secret that another noun owns. It is masked, but not listed or a variable."""
        # Headers and variables are kept whole, though some are only a media type or an agent's folder.
        plain = value and (re.match(r"(application|text)/", value) or self.setting_with(value))

        def replace(contents: Contents) -> None:
            contents.kept.pop(key, None)
            contents.kept |= {key: value} if value else {}
            contents.unmasked = contents.unmasked | {key} if plain else contents.unmasked - {key}

        await self._change(replace)

    def setting_with(self, value: str, instead: Mapping[str, object] | None = None) -> str | None:
        """Whose settings hold the value. Masked, they would come to mean something else.

        `instead` has the settings that are about to be saved, by whose they are.
        """
        trial, agents, backends = Masker(), self._agents.all(), self._agents.backends.describe_all()
        trial.hide("trial", [value])
        projects = self._agents.projects.all()
        holders: dict[str, object] = {
            **{f"agent {each.name}": each.model_dump(exclude={"description"}) for each in agents},
            **{f"backend {each.name}": [each.name, each.command] for each in backends},
            **{f"project {each.name}": each.model_dump(exclude={"description"}) for each in projects},
            **{name: held for settings in self.settings for name, held in settings().items()},
            **(instead or {}),
        }
        return next((name for name, settings in holders.items() if trial.within(settings) != settings), None)

    def kept(self, key: str) -> str | None:
        return self._contents.kept.get(key)

    def sealed(self, path: Path) -> SealedFile:
        """For text that has to be kept with its values in it."""
        return SealedFile(self._folder, path)

    async def purge(self, agent_id: str) -> None:
        await self._change(lambda contents: contents.drop(lambda each: each.place[1:] == ("agent", agent_id)))

    def _in_scope(self, agent: Agent | None) -> dict[str, Entry]:
        widest_first = [("all", "")]
        if agent is not None:
            widest_first += [("project", (agent.project or "").lower()), ("agent", agent.id)]
        return {each.name: each for scope in widest_first for each in self.entries if each.place[1:] == scope}

    async def _change(self, change: Callable[[Contents], object]) -> None:
        async with self._changing:
            contents = self._contents.model_copy(deep=True)
            change(contents)
            if contents != self._contents:
                await asyncio.to_thread(lambda: self._file.write(contents.model_dump_json().encode()))
                self._take(contents)
                self._events.publish(ChangedEvent(topic="vault"))

    def _take(self, contents: Contents) -> None:
        self._contents = contents
        values = [each.value for each in contents.entries]
        values += [value for key, value in contents.kept.items() if key not in contents.unmasked]
        masker.hide("vault", filter(can_be_masked, values))
