from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home
from timon_lab.model.agents import Agent


class Profiles:
    def __init__(
        self, home: Home, store: Store, events: EventStream, backends: Backends, agents: Agents, vault: Vault
    ) -> None:
        self._store = store

    async def load(self) -> None:
        pass

    def resolve(self, agent: Agent) -> Agent:
        """The agent with the backend, model, thinking and profile that a new mission would have."""
        return agent

    def has_key(self, agent: Agent) -> bool:
        """Whether its profile's key is in the vault."""
        return False

    def users_of(self, secret: str, account: str) -> list[str]:
        return []
