from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from .directory import Agents
from .holder import seat_faults


class SeatOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents = agents

    @operation("agent.main.get", right="agents:read", callers="all")
    async def get(self, caller: Principal) -> Agent:
        """Show the main orchestrator, which receives recaps and notifications."""
        return self._agents.main()

    @operation("agent.main.set", right="agents:manage", writes=True)
    async def move(self, caller: Principal, agent: str) -> Agent:
        """Give the main seat to an orchestrator that has no project, is not temporary, and can chat.

        The agent that held it stays, with its inbox.
        """
        async with self._agents.changing:
            heir = self._agents.named(agent)
            if faults := seat_faults(heir):
                raise TimonError(
                    "invalid",
                    f"{heir.name} cannot take the main seat: the holder must {' and '.join(faults)}. "
                    "Change that in its settings first.",
                )
            if not heir.main:
                await self._agents.move_seat(heir)
            return self._agents.main()
