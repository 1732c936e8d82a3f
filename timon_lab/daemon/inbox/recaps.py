"""Starting a turn with a recap, in a conversation that is already there if one can take it."""

import asyncio
from dataclasses import replace

from timon_lab.daemon.agents.seat import MainSeat
from timon_lab.daemon.core.chains import NO_CHAIN, Chain
from timon_lab.daemon.core.modes import capped, is_above
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.conversation import Conversation
from timon_lab.daemon.missions.messages import Order
from timon_lab.daemon.missions.rows import chain_behind
from timon_lab.daemon.missions.starting import Setup, Starter
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.store.settings import keep_setting, read_setting
from timon_lab.model.agents import Agent, PermissionMode
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

TITLE = "Recaps"


class Recaps:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around, self._store = missions, missions.around, missions.around.store
        self._starter = Starter(missions)
        # Two recaps at once must not open a conversation each.
        self._delivering = asyncio.Lock()

    async def wakes_main(self) -> bool:
        return await read_setting(self._store, "wake_main", True) is True

    async def set_wakes_main(self, wakes: bool) -> None:
        await keep_setting(self._store, "wake_main", wakes)
        self._around.events.publish(ChangedEvent(topic="notifications"))

    def lacks_model(self, agent_id: str | None) -> bool:
        """False also if the agent or its backend is gone."""
        around = self._around
        try:
            backend = around.profiles.resolve(around.agents.with_id(agent_id or "")).backend
            return not around.backends.get(backend).describe().capabilities.has_model
        except TimonError:
            return False

    async def deliver(
        self,
        agent_id: str,
        text: str,
        owner: str,
        mission_id: str | None,
        highest: PermissionMode | None,
        chain: Chain = NO_CHAIN,
    ) -> None:
        """Raises if no turn can start."""
        timon, order = replace(Principal.system(owner), chain=chain), Order(text)
        async with self._delivering:
            await MainSeat(self._around.agents).follow()
            agent = self._around.agents.with_id(agent_id)
            asked = await self._open(mission_id, agent, owner)
            # Its mode is its owner's choice, and a recap does not lower it for good.
            if asked and not (highest and is_above(self._mode_of(asked, agent), highest)):
                conversation = asked
            elif standing := await self._standing(agent, owner):
                conversation = standing
                # A recap that still runs or waits keeps its ceiling.
                held = standing.mission.highest_mode if standing.busy else None
                standing.journal.change_mission(highest_mode=capped(held, highest) if held else highest)
                chain = max(chain, chain_behind(standing.mission)) if standing.busy else chain
                standing.journal.change_mission(chain=chain.length, chain_trail=chain.trail)
            else:
                await self._begin(timon, agent, order, highest)
                return
            await self._starter.send(timon, conversation.mission.id, order, interrupt=False, after_turn=None)

    @staticmethod
    def _mode_of(conversation: Conversation, agent: Agent) -> PermissionMode:
        return capped(agent.permission_mode, conversation.mission.highest_mode)

    async def _open(self, mission_id: str | None, agent: Agent, owner: str) -> Conversation | None:
        """The conversation, if it is this agent's and this owner's, and can go on."""
        if mission_id is None:
            return None
        try:
            conversation = await self._missions.conversation(mission_id)
            mission = conversation.mission
            installed = self._around.backends.get(mission.backend).describe().installed
        except TimonError as error:
            if error.code != "not_found":
                raise
            return None
        theirs = (mission.agent_id, mission.owner) == (agent.id, owner)
        usable = installed and mission.state != "closed" and mission.batch_id is None
        return conversation if theirs and usable else None

    async def _standing(self, agent: Agent, owner: str) -> Conversation | None:
        """None also once the agent has moved to another backend, profile or folder."""
        query = "SELECT mission_id FROM store.recap_missions WHERE agent_id = ? AND owner = ?"
        for row in await self._store.rows(query, [agent.id, owner]):
            found, same = await self._open(row["mission_id"], agent, owner), {"backend", "profile", "cwd"}
            present = self._around.profiles.resolve(agent).model_dump(include=same)
            if found and found.mission.model_dump(include=same) == present:
                return found
        return None

    async def _begin(
        self, timon: Principal, agent: Agent, order: Order, highest: PermissionMode | None
    ) -> None:
        mission = await self._starter.spawn(timon, agent, order, Setup(highest_mode=highest))
        await self._store.execute(
            "INSERT OR REPLACE INTO store.recap_missions VALUES (?, ?, ?)",
            [agent.id, timon.account, mission.id],
        )
        journal = (await self._missions.conversation(mission.id)).journal
        journal.change_mission(title=TITLE)
        await journal.commit()
