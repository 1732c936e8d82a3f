from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.daemon.vault.safe import Vault
from timon_lab.model.agents import Agent
from timon_lab.model.prompt import Injection


class Memory(Belongings):
    def __init__(self, store: Store, events: EventStream, agents: Agents, vault: Vault) -> None:
        self._store = store

    async def injections(self, agent: Agent) -> list[Injection]:
        return []
