import asyncio
from dataclasses import replace

from timon_lab.daemon.core.arguments import Label, Ordinal
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.missions import Attachment, Mission, Origin, WithdrawnMessage

from .messages import compose
from .supervisor import Missions


class RunOperations:
    """Starting and steering missions."""

    def __init__(self, missions: Missions) -> None:
        self._missions = missions
        self._around = missions.around

    @operation("mission.spawn", right="missions:run", writes=True)
    async def spawn(
        self,
        caller: Principal,
        agent: str,
        prompt: str,
        *,
        attachments: list[Attachment] | None = None,
        model: Label | None = None,
        thinking: Label | None = None,
        origin: Origin = "api",
        unattended: bool = False,
        kernel_id: Label | None = None,
    ) -> Mission:
        """Start a conversation with an agent, and return at once.

        With `unattended`, whatever would need a card in this turn is denied instead.
        """
        found = self._around.agents.named(agent)
        return await self._missions.spawn(
            caller, found, prompt, attachments or [], model, thinking, origin, unattended, kernel_id
        )

    @operation("mission.send", right="missions:run", writes=True)
    async def send(
        self,
        caller: Principal,
        mission_id: str,
        text: str,
        *,
        attachments: list[Attachment] | None = None,
        interrupt: bool = False,
        unattended: bool = False,
        kernel_id: Label | None = None,
    ) -> Mission:
        """Send a follow-up, and return at once. The result's `turn` is this message's.

        While a turn runs the message is queued; `interrupt` stops that turn first.
        """
        conversation = await self._missions.conversation(mission_id)
        scratch = self._around.home.scratch(mission_id)
        message = await asyncio.to_thread(compose, text, caller.name, attachments or [], scratch, unattended)
        self._missions.require_running()
        was_busy, turn = conversation.busy, conversation.accept(replace(message, kernel_id=kernel_id))
        if interrupt and was_busy:
            await conversation.stop()
        accepted = conversation.mission.model_copy(update={"turn": turn})
        await conversation.journal.commit()
        return accepted

    @operation("mission.stop", right="missions:run", writes=True, aliases=("stop",))
    async def stop(self, caller: Principal, mission_id: str, *, turn: Ordinal | None = None) -> Mission:
        """End the running turn. Queued messages go on.

        With `turn`, stop only that turn, or withdraw it if it is still queued.
        """
        conversation = await self._missions.conversation(mission_id)
        await conversation.stop(turn)
        return conversation.mission

    @operation("mission.withdraw", right="missions:run", writes=True)
    async def withdraw(self, caller: Principal, mission_id: str, turn: Ordinal) -> WithdrawnMessage:
        """Take a queued message back, and return it whole. One whose turn has started is left alone."""
        conversation = await self._missions.conversation(mission_id)
        message = conversation.withdraw(turn)
        await conversation.journal.commit()
        return WithdrawnMessage(text=message.text + message.appendix)

    @operation("mission.kill", right="missions:run", writes=True, aliases=("kill",))
    async def kill(self, caller: Principal, mission_id: str) -> Mission:
        """End the turn and every process the mission started. Queued messages are kept, but not sent."""
        conversation = await self._missions.conversation(mission_id)
        await conversation.kill()
        return conversation.mission

    @operation("mission.close", right="missions:run", writes=True)
    async def close(self, caller: Principal, mission_id: str) -> Mission:
        """Kill a mission and mark it closed. A message reopens it."""
        conversation = await self._missions.conversation(mission_id)
        await conversation.kill(close=True)
        return conversation.mission

    @operation("mission.stop_all", right="missions:run", writes=True, aliases=("stop-all",))
    async def stop_all(
        self, caller: Principal, *, agent: str | None = None, project: str | None = None
    ) -> list[Mission]:
        """Kill every mission, or those of one agent or project. Nothing is deleted.

        Returns the missions that had a turn running.
        """
        agent_id = None if agent is None else self._around.agents.named(agent).id
        return await self._missions.kill_where(
            lambda mission: (
                agent_id in (None, mission.agent_id)
                and (project is None or project.lower() == (mission.project or "").lower())
            )
        )

    @operation("mission.configure", right="missions:run", writes=True)
    async def configure(
        self, caller: Principal, mission_id: str, *, model: Label | None = None, thinking: Label | None = None
    ) -> Mission:
        """Change a mission's model or thinking level, from its next turn. An empty string resets it."""
        conversation = await self._missions.conversation(mission_id)
        given = {"model": model, "thinking": thinking}
        conversation.journal.change_mission(
            **{key: value or None for key, value in given.items() if value is not None}
        )
        await conversation.journal.commit()
        return conversation.mission
