from timon_lab.daemon.agents.belongings import Belongings
from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.core.events import EventStream
from timon_lab.home import Home
from timon_lab.model.agents import Agent


class Vault(Belongings):
    def __init__(self, home: Home, events: EventStream, agents: Agents) -> None:
        self._home, self._events, self._agents = home, events, agents
        self._kept: dict[str, str] = {}

    async def load(self) -> None:
        pass

    def mask(self, text: str) -> str:
        """With `***` for each stored value."""
        return text

    def environment(self, agent: Agent) -> dict[str, str]:
        """The secrets that become this agent's variables."""
        return {}

    def value(self, name: str, agent: Agent | None) -> str | None:
        """The narrowest secret of this name in the agent's scope. Never for a caller's eyes."""
        return None

    async def keep(self, key: str, value: str | None) -> None:
        """Store or drop a secret that another noun owns. It is masked, but not listed or a variable."""
        self._kept[key] = value or ""

    def kept(self, key: str) -> str | None:
        return self._kept.get(key) or None
