"""One turn while it runs: its place, its exchange with the CLI, and the result that it owes."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from timon_lab.daemon.backends.contract import Interrupted, Session
from timon_lab.daemon.backends.failures import undelivered
from timon_lab.daemon.budgets.places import Place
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.modes import capped
from timon_lab.daemon.store.database import Connection, insert
from timon_lab.model.confinement import SANDBOX
from timon_lab.model.errors import TimonError
from timon_lab.model.transcript import TextPart

from .asking import LONG_PATIENCE_SECONDS, Audience
from .cell_link import CellLink
from .fallback import GO_ON, fallback_for
from .guard import Guard
from .journal import Journal
from .messages import Message, recap
from .process import AgentProcess
from .recorder import Recorder
from .results import ResultDesk, schema_problem
from .rows import select_parts
from .surroundings import Surroundings

log = logging.getLogger(__name__)

STOP_SECONDS = 5.0
RECAP_PARTS = 1000
STARTED_AFRESH = (
    "The agent's CLI no longer has this conversation, so it starts afresh from the recorded history."
)


class RunningTurn:
    def __init__(
        self,
        around: Surroundings,
        journal: Journal,
        recorder: Recorder,
        guard: Guard,
        process: AgentProcess,
        message: Message,
        link: CellLink,
        moved: Callable[[], None],
    ) -> None:
        self._around, self._journal, self._recorder = around, journal, recorder
        self._guard, self._process = guard, process
        self.number, self.message, self.link = recorder.turn.turn, message, link
        self.place = Place(around.places, moved)
        self.audience = Audience(self.number, message.unattended, self.place)
        self.desk = None if message.output_schema is None else ResultDesk(message.output_schema, self._check)
        self.tokens: list[str] = []
        """Lent to code that the agent runs in the waiting kernel."""
        self.halt: Interrupted | None = None
        self.queue_goes_on = True
        self.ended = asyncio.Event()
        self._prompting: Session | None = None
        self._cache_key = message.cache_key
        self.exchange = in_background(self._converse())

    async def ask_to_stop(self) -> None:
        """A CLI that does not stop when asked loses its process."""
        try:
            if self._prompting is not None:
                with suppress(TimeoutError, Interrupted):
                    async with asyncio.timeout(STOP_SECONDS):
                        await self._prompting.cancel()
                        await asyncio.wait([self.exchange])
        finally:
            self.exchange.cancel()

    def release(self) -> None:
        """Lets go of all that waits on the turn."""
        self.place.end()
        self.link.end()
        for token in self.tokens:
            self._around.tokens.revoke(token)

    def failure(self) -> Interrupted | None:
        if self.exchange.cancelled():
            return Interrupted("crashed", "The agent's process was ended.")
        if (error := self.exchange.exception()) is None:
            return None
        if not isinstance(error, Interrupted | TimonError | OSError):
            log.error("A turn failed", exc_info=error)
        if not isinstance(error, Interrupted):
            error = Interrupted("crashed", str(error) or repr(error))
        # A first process that cannot start loses nothing: the next is told the record.
        if self._prompting is None and (error.reason == "budget" or self._journal.session_id is not None):
            return undelivered(error)
        return error

    def keep_outcome(self) -> None:
        """For a turn that finished: saves its result, and its place in the cache."""
        desk, key = self.desk, self._cache_key
        turn = {"mission_id": self._journal.mission.id, "turn": self.number}
        results = [turn | {"value": json.dumps(desk.value), "problem": desk.problem}] if desk else []
        replies = [turn | {"key": key}] if key and (desk is None or desk.accepted) else []

        def write(connection: Connection) -> None:
            insert(connection, "results", results)
            if replies:
                connection.execute("DELETE FROM store.replies WHERE key = ?", [key])
                insert(connection, "replies", replies)

        if results or replies:
            self._journal.also(write)

    async def _converse(self) -> None:
        journal, message = self._journal, self.message
        await self.place.granted()
        if self.halt is not None:
            return
        self._guard.start_turn(self.place)
        self._recorder.start()
        agent = self._around.agents.with_id(journal.mission.agent_id)
        journal.change_mission(
            permission_mode=capped(agent.permission_mode, journal.mission.highest_mode),
            launcher=self._around.launchers.chosen(agent, journal.mission.launcher == SANDBOX),
        )
        if warning := message.out_of_reach(self._around.backends.get(journal.mission.backend).describe()):
            self._recorder.notice(warning, warning=True)
        try:
            await self._exchange(message.text + message.appendix + message.enclosure)
        except Interrupted as failure:
            if self.halt is not None:
                raise
            await self._fall_back(failure)

    async def _fall_back(self, failure: Interrupted) -> None:
        journal, around, before = self._journal, self._around, self._journal.mission
        profile = fallback_for(around, self._guard, before, failure)
        self._prompting, self._cache_key = None, None
        journal.set_session(None)
        journal.change_mission(
            **profile.model_dump(include={"backend", "model", "thinking"}),
            profile=profile.name,
            context_size=None,
        )
        old, new = (around.backends.get(each.backend).describe().title for each in (before, profile))
        self._recorder.hand_over(
            f"{old} has reached a usage limit, so this chat goes on with the fallback profile {profile.name} "
            f"({', '.join(filter(None, [new, profile.model]))}), from its recorded history."
        )
        await journal.commit()
        # The record has the message masked, and perhaps cut.
        again = f"\n\nThat message was:\n\n{self.message.text}{self.message.appendix}"
        await self._exchange(GO_ON.format(title=new) + again, with_this_turn=True)

    async def _exchange(self, text: str, with_this_turn: bool = False) -> None:
        journal, message = self._journal, self.message
        session, resumed = await self._process.ready(journal.mission, journal.session_id, message.offer)
        # The process starts while the turn is being recorded, and is told nothing until that is done.
        await journal.commit()
        self._around.home.prompted(journal.mission.id).touch()
        history = "" if resumed else await self._history(self.number + with_this_turn)
        if history and journal.session_id is not None:
            self._recorder.notice(STARTED_AFRESH)
        # A session is worth resuming only once it has been told the history.
        journal.set_session(None if history else session.id)
        self._prompting = session
        await session.prompt(history + text, message.images)
        journal.set_session(session.id)
        while self.halt is None and (follow_up := await self._follow_up(session)) and self.halt is None:
            if overrun := self._guard.overrun():
                raise overrun
            self._recorder.message(follow_up)
            await session.prompt(follow_up.text, ())

    async def _follow_up(self, session: Session) -> Message | None:
        if self.audience.denial_notes and not session.delivers_denial_notes:
            return self.audience.denial_notes.pop(0)
        if self.desk is None or not self.desk.wanting:
            return None
        self._journal.end_stream()
        await self._journal.commit()
        where, key = "mission_id = ? AND kind IN ('user', 'text')", [self._journal.mission.id]
        [last] = await self._around.store.read(lambda connection: select_parts(connection, where, key, 1))
        reminder = await self.desk.read_answer(last.text if isinstance(last, TextPart) else "")
        return Message(reminder, "Timon") if reminder else None

    async def _history(self, before_turn: int) -> str:
        if before_turn == 1:
            return ""
        key = [self._journal.mission.id, before_turn]
        where = "mission_id = ? AND turn < ? AND kind IN ('user', 'text', 'tool')"
        return recap(await self._around.store.read(lambda db: select_parts(db, where, key, RECAP_PARTS)))

    async def _check(self, value: Any) -> str | None:
        """The waiting cell has the real type, with validators that no schema can carry."""
        if self.message.offer.checks_results:
            name, arguments = "result_submit", {"value": value}
            pending = self.link.unheard(name, arguments) or self.link.add(
                kind="check", name=name, arguments=arguments
            )
            async with self.place.waiting():
                result = await self.link.result(pending, LONG_PATIENCE_SECONDS)
            if result is not None:
                return result.text if result.failed else None
        return await asyncio.to_thread(schema_problem, self.message.output_schema or {}, value)
