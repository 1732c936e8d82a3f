"""All missions: bringing them back into memory, and ending them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from timon_lab.daemon.agents.trash import Trash
from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.prompt.archive import PromptArchive
from timon_lab.model.agents import Agent, PermissionMode
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.events import Event, MissionEvent
from timon_lab.model.missions import Mission, TurnResult

from .conversation import RESTART, STOPPED, Conversation
from .journal import RETRY_SECONDS
from .rows import chain_behind, fold_streamed_text, select_missions, select_stored, select_turn
from .sight import require_steers
from .surroundings import Surroundings


class Missions:
    def __init__(self, around: Surroundings) -> None:
        self.around = around
        # A conversation lives as long as a turn, a process, a pending write or a caller refers to it.
        self.live: WeakValueDictionary[str, Conversation] = WeakValueDictionary()
        self.loading = asyncio.Lock()
        self._stopping = False
        self.on_stop_all: list[Callable[[Principal, str | None, str | None], Awaitable[None]]] = []
        """Each is told who asks, the agent's ID and the project, and stops what would start more missions."""
        self.stops_under_way = 0
        """While there is one, work that is cut off must set off no more."""
        self.prechecks: dict[str, Callable[[Principal, dict[str, Any]], object]] = {}
        """By operation. Each raises if an agent's call would be refused, so that no card asks in vain."""
        around.before_message.append(self._require_owner_may_run)
        around.agents.highest_mode = self._highest_mode
        around.agents.in_sandbox = self._in_sandbox
        around.agents.chain = lambda key: chain_behind(it.mission if (it := self.live.get(key)) else None)

    def _require_owner_may_run(self, mission: Mission) -> None:
        """Also for what Timon starts by itself: a task's stage, a recap, a workflow's node."""
        self.around.accounts.principal(mission.owner).require("missions:run", "Running an agent")

    def _highest_mode(self, mission_id: str) -> PermissionMode | None:
        return found.mission.highest_mode if (found := self.live.get(mission_id)) else None

    def _in_sandbox(self, mission_id: str) -> bool:
        return (found := self.live.get(mission_id)) is not None and found.mission.launcher == SANDBOX

    @property
    def running_turns(self) -> int:
        return sum(conversation.busy for conversation in list(self.live.values()))

    async def recover(self) -> None:
        await self._require_history()
        await self.around.store.write(fold_streamed_text)
        # A purge that fails is tried again, and reported, when the trash is next used.
        with suppress(TimonError, OSError):
            await Trash(self.around.agents).expire()
        abandoned = "SELECT DISTINCT mission_id FROM store.turns WHERE state IN ('queued', 'working')"
        for row in await self.around.store.rows(abandoned):
            await (await self.conversation(row["mission_id"])).journal.commit()

    async def _require_history(self) -> None:
        """DuckDB opens a missing file, or one whose log has lost its start, as if it were new."""
        home = self.around.home
        if not await self.around.store.rows("SELECT id FROM store.missions LIMIT 1") and any(
            home.prompted(folder.name).exists() for folder in home.missions.glob("*")
        ):
            raise TimonError(
                "unavailable",
                f"The database {home.database} is missing or damaged: it has none of the missions in "
                f"{home.missions}. Put back a copy of it, or move that folder away to start with no history.",
            )

    def refuse_new_work(self) -> None:
        self._stopping = True

    async def shut_down(self) -> None:
        self.refuse_new_work()
        await self.kill_where(lambda _: True, RESTART)

    async def conversation(self, mission_id: str) -> Conversation:
        async with self.loading:
            if (found := self.live.get(mission_id)) is None:
                stored = await self.around.store.read(
                    lambda connection: select_stored(connection, mission_id)
                )
                archive = PromptArchive(self.around.home, self.around.store, self.around.vault)
                stored.system_prompt = await archive.in_clear(mission_id) or stored.system_prompt
                found = self.live[mission_id] = Conversation(self.around, stored)
        self.require_running()
        return found

    async def steered_by(self, caller: Principal, mission_id: str) -> Conversation:
        """The conversation, if it is the caller's account's, or the caller may act on everyone's."""
        conversation = await self.conversation(mission_id)
        require_steers(caller, conversation.mission)
        return conversation

    async def settle(self, mission_id: str | None) -> None:
        """Commit what a read must not miss: cards that are on screen, and writes that failed before."""
        for each in list(self.live.values()):
            if mission_id in (None, each.mission.id) and (each.mission.open_requests or each.journal.broken):
                await each.journal.commit()

    async def changes(
        self, mission_id: str | None, timeout: float, caller: bool = False
    ) -> AsyncIterator[None]:
        """Yields now, after each committed change to the mission (or to any), and when the time is up.

        A write that fails sends no event. For a `caller`, who must hear of it, this also looks now and then.
        """
        loop, events = asyncio.get_running_loop(), self.around.events
        deadline, cursor = loop.time() + timeout, events.cursor

        def concerns(event: Event) -> bool:
            return isinstance(event, MissionEvent) and mission_id in (None, event.mission_id)

        while True:
            await self.settle(mission_id)
            yield
            if loop.time() >= deadline:
                return
            left = deadline - loop.time()
            cursor = (
                await events.read(cursor, concerns, min(left, RETRY_SECONDS) if caller else left)
            ).cursor

    async def wait_for_turn(self, mission_id: str, number: int, timeout: float) -> TurnResult:
        """The turn once it has ended, or as it is when the time is up."""
        unfinished = "FROM store.turns WHERE mission_id = ? AND turn = ? AND state IN ('queued', 'working')"
        async for _ in self.changes(mission_id, timeout, caller=True):
            if not await self.around.store.rows(f"SELECT 1 {unfinished}", [mission_id, number]):
                break
        return await self.around.store.read(lambda db: select_turn(db, mission_id, number))

    def require_running(self) -> None:
        if self._stopping:
            raise TimonError.stopping()

    def require_not_killed(self, caller: Principal, work: Mission) -> None:
        """For the mission that hands work down, with nothing awaited between this and the work's start."""
        if work.origin != "agent" or not (key := caller.mission_id):
            return
        if (sender := self.live.get(key)) is None or sender.killed:
            raise TimonError("conflict", f"Mission {key} was killed, so it hands no more work down.")

    async def kill_where(
        self, chosen: Callable[[Mission], bool], why: Interrupted = STOPPED
    ) -> list[Mission]:
        """Also the work that they handed down. Returns those that had a turn running."""
        ending: dict[str, Conversation | None] = {}
        for mission in sorted(await self._with_ancestors(chosen), key=lambda each: each.depth):
            if chosen(mission) or (mission.origin == "agent" and mission.parent_id in ending):
                ending[mission.id] = self.live.get(mission.id)
        conversations = [each for each in ending.values() if each]
        for each in conversations:
            # Now, as a mission could start before their tasks do.
            each.killed = True
        busy = [each for each in conversations if each.busy]
        outcomes = await asyncio.gather(*(each.kill(why) for each in conversations), return_exceptions=True)
        for outcome in outcomes:
            if outcome is not None:
                raise outcome
        return [each.mission for each in busy]

    async def _with_ancestors(self, chosen: Callable[[Mission], bool]) -> list[Mission]:
        """The missions in memory, and those that handed work down to the ones that are not chosen."""
        stored: dict[str, Mission] = {}
        asked: set[str] = set()
        while True:
            known = stored | {key: each.mission for key, each in self.live.items()}
            parents = {it.parent_id for it in known.values() if it.origin == "agent" and not chosen(it)}
            if not (missing := [key for key in parents if key and key not in known and key not in asked]):
                return list(known.values())
            asked.update(missing)
            where = "m.id IN (SELECT unnest(?::TEXT[]))"
            select = partial(select_missions, where=where, values=[missing], limit=len(missing))
            # A database that fails must not keep the others running.
            with suppress(TimonError):
                stored |= {each.id: each for each in await self.around.store.read(select)}

    def running_for(self, agent: Agent) -> list[str]:
        return [
            each.mission.id for each in self.live.values() if each.busy and each.mission.agent_id == agent.id
        ]

    async def follow_rename(self, agent: Agent, old_name: str) -> None:
        """Stored rows have its ID; this is for what holds its name."""
        self.around.tokens.rename(agent.id, agent.name)
        self.around.permissions.rename(agent.id, agent.name)
        # By name, as what its triggers start has no parent. An account or a deleted agent may have had it.
        started = (
            "origin IN ('agent', 'task', 'reader', 'workflow') AND started_by = $old AND started_at >= $since"
            " AND (owner <> $old OR parent_id IN (SELECT id FROM store.missions WHERE agent_id = $id))"
        )
        values = {"old": old_name, "since": agent.created_at, "id": agent.id}
        found = await self.around.store.read(
            lambda db: db.execute(f"SELECT id FROM store.missions WHERE {started}", values).fetchall()
        )
        theirs = {key for (key,) in found}
        for each in list(self.live.values()):
            if each.mission.agent_id == agent.id:
                each.journal.mission = each.mission.model_copy(update={"agent": agent.name})
            if each.mission.id in theirs:
                each.journal.mission = each.mission.model_copy(update={"started_by": agent.name})
        change = f"UPDATE store.missions SET started_by = $new WHERE {started}"
        await self.around.store.write(lambda db: db.execute(change, values | {"new": agent.name}))

    async def kill(self, mission_id: str, close: bool = False) -> Mission:
        """With the work that it handed down."""
        conversation = await self.conversation(mission_id)
        await conversation.kill(close=close)
        await self.kill_where(lambda each: each.origin == "agent" and each.parent_id == mission_id)
        return conversation.mission

    async def retire(self, agent: Agent) -> None:
        await self.kill_where(lambda mission: mission.agent_id == agent.id)
        await self.around.permissions.forget_agent(agent.id)
        asking = "SELECT id FROM store.missions WHERE agent_id = ? AND open_requests > 0"
        for row in await self.around.store.rows(asking, [agent.id]):
            await (await self.conversation(row["id"])).kill(close=True)
