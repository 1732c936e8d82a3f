from collections.abc import Mapping, Sequence

from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend
from timon_lab.model.prompt import Injection


class Skills(Belongings):
    def __init__(self, home: Home, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self._store = store

    async def load(self) -> None:
        pass

    async def injections(
        self,
        agent: Agent,
        backend: Backend,
        added: Sequence[str] = (),
        described: Mapping[str, str] | None = None,
    ) -> list[Injection]:
        """Imported skills, then the catalogue. `added` are for one mission; `described` is on trial."""
        return []

    async def attach_all(self, agent: Agent, skill_ids: Sequence[str]) -> None:
        """To a new agent, in catalogue mode."""

    def require(self, skill_ids: Sequence[str]) -> None:
        """Raises unless all exist."""
