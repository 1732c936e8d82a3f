"""Work that an agent hands to an agent: who may, under which limits, and waiting for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.skills.rights import require_may_give
from timon_lab.model.agents import Agent
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Offer
from timon_lab.model.missions import Mission

from .asking import PATIENCE_SECONDS, Audience
from .messages import Order
from .own_stage import require_within_stage
from .rows import select_mission
from .starting import Setup
from .supervisor import Missions


def _require_unset(caller: Principal, target: str, **arguments: object) -> None:
    if given := [name for name, value in arguments.items() if value]:
        raise TimonError(
            "forbidden",
            f"{caller.name} may not pass `{given[0]}` with work for {target}: only a person sets a mission's "
            "budget, lineage, cache and notebook. Leave it out, as the mission_spawn tool does.",
        )


class Delegation:
    """For a person, each method leaves what was asked unchanged."""

    def __init__(self, missions: Missions) -> None:
        self._missions, self._around, self._agents = missions, missions.around, missions.around.agents

    def setup(self, caller: Principal, agent: Agent, asked: Setup) -> Setup:
        if caller.kind != "agent":
            require_may_give(self._around.skills, caller, agent.name, asked.skills)
            return asked
        self._agents.require_orchestrates(caller, agent, "start a mission for")
        require_within_stage(self._around, caller, agent.id)
        _require_unset(
            caller, agent.name, budget=asked.budget, batch_id=asked.batch_id, parent_id=asked.parent_id
        )
        require_may_give(self._around.skills, caller, agent.name, asked.skills)
        return replace(asked, origin="agent", highest_mode=self._agents.mode_of(caller))

    def order(self, caller: Principal, agent: str, asked: Order) -> Order:
        if caller.kind != "agent":
            return asked
        offered, cached = asked.offer != Offer(), asked.cache != "off"
        _require_unset(caller, agent, offer=offered, kernel_id=asked.kernel_id, cache=cached)
        # Nobody would answer its cards either.
        audience = self._audience(caller)
        return replace(asked, unattended=asked.unattended or audience is None or audience.unattended)

    async def started(self, caller: Principal, mission: Mission) -> bool:
        """Whether the calling agent handed this mission down, in any of its own."""
        if mission.origin != "agent" or (parent_id := mission.parent_id) is None:
            return False
        parent = await self._around.store.read(lambda connection: select_mission(connection, parent_id))
        return parent.agent_id == caller.agent_id

    async def require_may_steer(self, caller: Principal, mission: Mission, doing: str) -> None:
        if caller.kind != "agent":
            return
        if not await self.started(caller, mission):
            raise TimonError(
                "forbidden",
                f"{caller.name} may not {doing} this mission of {mission.agent}: an agent steers only the "
                "missions that it started. Start one with mission_spawn, or ask the user.",
            )
        self._agents.require_orchestrates(
            caller, self._agents.with_id(mission.agent_id), f"{doing} a mission of"
        )

    async def follow_up(self, caller: Principal, mission_id: str, asked: Order) -> Order:
        if caller.kind != "agent":
            return asked
        conversation = await self._missions.conversation(mission_id)
        await self.require_may_steer(caller, conversation.mission, "write to")
        require_within_stage(self._around, caller, conversation.mission.agent_id)
        order, ceiling = (
            self.order(caller, conversation.mission.agent, asked),
            conversation.mission.highest_mode,
        )
        # The sender may run lower now than when it started the mission.
        conversation.journal.change_mission(highest_mode=capped(self._agents.mode_of(caller), ceiling))
        if self._agents.is_sandboxed(caller):
            conversation.journal.change_mission(launcher=SANDBOX)
        return order

    @asynccontextmanager
    async def waiting(self, caller: Principal, timeout: float) -> AsyncIterator[float]:
        """Gives the caller's place to others, and yields how long it may wait."""
        if (audience := self._audience(caller)) is None:
            yield timeout
            return
        async with audience.place.waiting(seconds := min(timeout, PATIENCE_SECONDS)):
            yield seconds

    def _audience(self, caller: Principal) -> Audience | None:
        conversation = self._missions.live.get(caller.mission_id or "")
        return conversation.asking.audience if conversation else None
