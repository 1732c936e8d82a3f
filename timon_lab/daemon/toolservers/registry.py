from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.home import Home


class ToolServers(Belongings):
    def __init__(self, home: Home, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self._store = store

    async def load(self) -> None:
        pass

    def attached(self, agent_id: str) -> tuple[str, ...]:
        """The names of the servers that are relayed to the agent, each at `timon/mcp/NAME`."""
        return ()

    async def release(self, mission_id: str) -> None:
        """The mission's process has ended."""

    async def close(self) -> None:
        pass
