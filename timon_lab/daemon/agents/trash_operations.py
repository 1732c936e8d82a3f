from typing import Annotated

from pydantic import Field

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent, TrashedAgent, TrashSettings
from timon_lab.model.errors import TimonError

from .trash import Trash

Days = Annotated[int, Field(ge=1, le=3650)]


class TrashOperations:
    def __init__(self, trash: Trash) -> None:
        self._trash = trash

    @operation("agent.trash.list", right="agents:read", callers="all")
    async def list_all(self, caller: Principal) -> list[TrashedAgent]:
        """List the deleted agents that can still be restored, the latest first."""
        return await self._trash.entries()

    @operation("agent.trash.restore", right="agents:manage", writes=True, callers="all")
    async def restore(self, caller: Principal, agent: str, *, new_name: str | None = None) -> Agent:
        """Bring back a deleted agent, by its ID or name, with its settings, docs, memory and skills.

        If another agent has its name now, give it a `new_name`.
        """
        return await self._trash.restore(caller, agent, new_name)

    @operation("agent.trash.purge", right="agents:manage", writes=True)
    async def purge(self, caller: Principal, agent: str | None = None, *, everything: bool = False) -> None:
        """Erase a deleted agent for good, by its ID or name, or `everything` in the trash. Missions stay."""
        if (agent is None) != everything:
            raise TimonError("invalid", "Name either one `agent`, or pass `everything` to empty the trash.")
        await self._trash.purge(agent)

    @operation("agent.trash.configure", right="agents:manage", writes=True)
    async def configure(self, caller: Principal, *, days: Days | None = None) -> TrashSettings:
        """Show or set how many days the trash keeps an agent. Those that are older are erased at once."""
        if days is not None:
            await self._trash.keep_for(days)
        return TrashSettings(days=await self._trash.days())
