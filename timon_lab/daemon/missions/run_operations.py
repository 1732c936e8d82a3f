from collections.abc import Container
from typing import Any

from timon_lab.daemon.core.arguments import Label, Ordinal
from timon_lab.daemon.core.operations import Brief, operation
from timon_lab.daemon.core.ownership import steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.budgets import Budget
from timon_lab.model.errors import TimonError
from timon_lab.model.functions import Offer
from timon_lab.model.missions import Attachment, Caching, Mission, Origin, WithdrawnMessage

from .delegation import Delegation
from .function_operations import KERNEL_FUNCTIONS
from .messages import Order
from .starting import Setup, Starter
from .supervisor import Missions

SPAWN_TOOL = Brief(
    "Hand work to an agent that you orchestrate, or to yourself, and return at once with the mission's `id`. "
    "It sees only `prompt`, and runs at no higher a permission mode than yours. Get its answer with "
    "mission_wait.",
    ("agent", "prompt", "skills"),
)
SEND_TOOL = Brief(
    "Send a follow-up to a mission that you started. Get the answer with mission_wait.",
    ("mission_id", "text", "interrupt"),
)


class RunOperations:
    """Starting and steering missions."""

    def __init__(self, missions: Missions, tool_names: Container[str]) -> None:
        self._missions = missions
        self._around = missions.around
        self._starter = Starter(missions)
        self._delegation = Delegation(missions)
        self._tool_names = tool_names

    @operation(
        "mission.spawn", right="missions:run", writes=True, callers="all", featured=True, brief=SPAWN_TOOL
    )
    async def spawn(
        self,
        caller: Principal,
        agent: str,
        prompt: str,
        *,
        attachments: list[Attachment] | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        skills: list[str] | None = None,
        origin: Origin = "api",
        unattended: bool = False,
        output_schema: dict[str, Any] | None = None,
        budget: Budget | None = None,
        cache: Caching = "off",
        variant: Label = "",
        offer: Offer | None = None,
        kernel_id: Label | None = None,
        batch_id: Label | None = None,
        parent_id: Label | None = None,
    ) -> Mission:
        """Start a conversation with an agent, and return at once.

        `skills` are added to this mission's catalogue. An agent starts only those it orchestrates.
        With `unattended`, whatever would need a card in this turn is denied instead. With `output_schema`,
        a JSON Schema, the turn's result has a `value` that fits it. With `cache` set to `use`, a finished
        turn that was asked the same, with the same `variant`, is returned instead.
        """
        order = Order(
            prompt,
            attachments or [],
            unattended,
            kernel_id,
            output_schema,
            self._checked(offer),
            cache,
            variant,
        )
        target = self._around.agents.named(agent)
        if skills:
            await self._around.skills.refresh()
            self._around.skills.require(skills)
        asked = Setup(origin, model, thinking, budget, batch_id, parent_id, skills=tuple(skills or ()))
        setup = self._delegation.setup(caller, target, asked)
        order = self._delegation.order(caller, target.name, order)
        return await self._starter.spawn(caller, target, order, setup)

    @operation("mission.send", right="missions:run", writes=True, callers="all", brief=SEND_TOOL)
    async def send(
        self,
        caller: Principal,
        mission_id: str,
        text: str,
        *,
        attachments: list[Attachment] | None = None,
        interrupt: bool = False,
        unattended: bool = False,
        output_schema: dict[str, Any] | None = None,
        cache: Caching = "off",
        after_turn: Ordinal | None = None,
        offer: Offer | None = None,
        kernel_id: Label | None = None,
    ) -> Mission:
        """Send a follow-up, and return at once. The result's `turn` is this message's.

        While a turn runs the message is queued; `interrupt` stops that turn first. With `cache`, it follows
        `after_turn`, in a new mission if this one has moved on and the reply is not recorded.
        """
        order = Order(
            text, attachments or [], unattended, kernel_id, output_schema, self._checked(offer), cache
        )
        await self._missions.steered_by(caller, mission_id)
        order = await self._delegation.follow_up(caller, mission_id, order)
        return await self._starter.send(caller, mission_id, order, interrupt=interrupt, after_turn=after_turn)

    def _checked(self, offer: Offer | None) -> Offer:
        names = [each.name for each in (*KERNEL_FUNCTIONS, *(offer.functions if offer else []))]
        for name in names:
            if name in self._tool_names or names.count(name) > 1:
                raise TimonError("invalid", f"There is a tool named {name} already. Rename your function.")
        return offer or Offer()

    @operation("mission.stop", right="missions:run", writes=True, callers="all", aliases=("stop",))
    async def stop(self, caller: Principal, mission_id: str, *, turn: Ordinal | None = None) -> Mission:
        """End the running turn. Queued messages go on.

        With `turn`, stop only that turn, or withdraw it if it is still queued. An agent stops only the
        missions that it started.
        """
        conversation = await self._missions.steered_by(caller, mission_id)
        await self._delegation.require_may_steer(caller, conversation.mission, "stop")
        await conversation.stop(turn)
        return conversation.mission

    @operation("mission.withdraw", right="missions:run", writes=True)
    async def withdraw(self, caller: Principal, mission_id: str, turn: Ordinal) -> WithdrawnMessage:
        """Take a queued message back, and return it whole. One whose turn has started is left alone."""
        conversation = await self._missions.steered_by(caller, mission_id)
        message = conversation.withdraw(turn)
        await conversation.journal.commit()
        return WithdrawnMessage(text=message.text + message.appendix)

    @operation("mission.kill", right="missions:run", writes=True, aliases=("kill",))
    async def kill(self, caller: Principal, mission_id: str) -> Mission:
        """End the turn, and every process and mission that it started. Queued messages are kept, not sent."""
        await self._missions.steered_by(caller, mission_id)
        return await self._missions.kill(mission_id)

    @operation("mission.close", right="missions:run", writes=True)
    async def close(self, caller: Principal, mission_id: str) -> Mission:
        """Kill a mission and mark it closed. A message reopens it."""
        await self._missions.steered_by(caller, mission_id)
        return await self._missions.kill(mission_id, close=True)

    @operation("mission.stop_all", right="missions:run", writes=True, aliases=("stop-all",))
    async def stop_all(
        self, caller: Principal, *, agent: str | None = None, project: str | None = None
    ) -> list[Mission]:
        """Kill every mission and map, or those of one agent or project. Nothing is deleted.

        Running tasks are blocked, and ready ones go to the backlog. Returns the missions that had a turn
        running. Other accounts' work is stopped only with the right `others:manage`.
        """
        agent_id = None if agent is None else self._around.agents.named(agent).id

        def chosen(owner: str, its_agent_id: str, its_project: str | None) -> bool:
            in_project = project is None or project.lower() == (its_project or "").lower()
            return agent_id in (None, its_agent_id) and in_project and steers(caller, owner)

        self._missions.stops_under_way += 1
        try:
            for stop in self._missions.on_stop_all:
                await stop(caller, agent_id, project)
            batches = self._around.ledger.batches
            for batch_id in [
                key for key, each in batches.items() if chosen(each.owner, each.agent.id, each.agent.project)
            ]:
                del batches[batch_id]
            return await self._missions.kill_where(lambda it: chosen(it.owner, it.agent_id, it.project))
        finally:
            self._missions.stops_under_way -= 1

    @operation("mission.configure", right="missions:run", writes=True)
    async def configure(
        self, caller: Principal, mission_id: str, *, model: Label | None = None, thinking: Label | None = None
    ) -> Mission:
        """Change a mission's model or thinking level, from its next turn. An empty string resets it."""
        conversation = await self._missions.steered_by(caller, mission_id)
        given = {"model": model, "thinking": thinking}
        conversation.journal.change_mission(
            **{key: value or None for key, value in given.items() if value is not None}
        )
        await conversation.journal.commit()
        return conversation.mission

    @operation("cache.clear", right="missions:run", writes=True)
    async def clear_cache(
        self, caller: Principal, *, agent: str | None = None, mission_ids: list[str] | None = None
    ) -> None:
        """Forget your cached replies and unfinished maps: all, an agent's, or those in some missions."""
        agent_id = None if agent is None else self._around.agents.named(agent).id
        await self._around.store.execute(
            "DELETE FROM store.replies WHERE mission_id IN (SELECT id FROM store.missions WHERE owner = $1"
            " AND coalesce(agent_id = $2, true)"
            " AND ($3::TEXT[] IS NULL OR id IN (SELECT unnest($3::TEXT[]))))",
            [caller.account, agent_id, mission_ids],
        )
