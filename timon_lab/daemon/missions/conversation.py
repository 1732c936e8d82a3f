"""A mission while it is in memory: its queue of messages, and the turn that is running."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from timon_lab.daemon.backends.contract import Interrupted, Session
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.store.database import insert
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission, QueuedMessage, Turn

from .asking import Asking, Audience
from .cards import Cards
from .journal import Journal
from .messages import Message, recap
from .process import AgentProcess
from .recorder import Recorder
from .rows import QUEUED_PREVIEW, Stored, select_parts
from .states import mission_state
from .surroundings import Surroundings

log = logging.getLogger(__name__)

STOP_SECONDS = 5.0
QUEUE_LENGTH = 100
RECAP_PARTS = 1000
STOPPED = Interrupted("stopped", "The turn was stopped.")
RESTART = Interrupted("restart", "Timon stopped during this turn. Send a message to go on.")
STARTED_AFRESH = (
    "The agent's CLI no longer has this conversation, so it starts afresh from the recorded history."
)


@dataclass
class _Running:
    number: int
    message: Message
    exchange: asyncio.Future[None] = field(init=False)
    prompting: Session | None = None
    halt: Interrupted | None = None
    queue_goes_on: bool = True
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Conversation:
    def __init__(self, around: Surroundings, stored: Stored) -> None:
        mission_id = stored.mission.id
        self._around = around
        self._queue = stored.queued
        self._running: _Running | None = None
        self._closed = stored.mission.state == "closed"
        self._waits: list[str] = []
        self.journal = Journal(
            stored, around.home.mission(mission_id), around.store, around.events, self._unrecorded
        )
        self._cards = Cards(self.journal, stored.unfinished_parts, self._update_state)
        self.asking = Asking(around, self.journal, self._cards, self.accept)
        self._recorder = Recorder(self.journal, self.asking.permit)
        self._process = AgentProcess(around, mission_id, stored.system_prompt, self._recorder)
        if stored.unfinished_turns or stored.queued:
            self._end_abandoned(stored)

    @property
    def mission(self) -> Mission:
        return self.journal.mission

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def waiting_kernels(self) -> set[str]:
        """The kernels in which a cell is blocked until this mission's turn ends."""
        messages = [*self._queue.values(), *([self._running.message] if self._running else [])]
        return {*self._waits, *(each.kernel_id for each in messages if each.kernel_id)}

    @contextmanager
    def awaited_by(self, kernel_id: str) -> Iterator[None]:
        self._waits.append(kernel_id)
        try:
            yield
        finally:
            self._waits.remove(kernel_id)

    def accept(self, message: Message) -> int:
        """Start a turn for the message, or queue it. Returns the turn's number."""
        self._around.agents.with_id(self.mission.agent_id)
        if len(self._queue) >= QUEUE_LENGTH:
            raise TimonError("quota", f"{QUEUE_LENGTH} messages are queued already. Wait for the agent.")
        number = self.mission.turn + 1
        self._closed = False
        self.journal.change_mission(turn=number)
        if self._running is None:
            self._begin(number, message)
        else:
            self._queue[number] = message
            row = {name: getattr(message, name) for name in ("text", "sender", "attachments", "appendix")}
            row |= {"mission_id": self.mission.id, "turn": number}
            self.journal.also(lambda connection: insert(connection, "queued", [row]))
            self.journal.put_turn(Turn(mission_id=self.mission.id, turn=number))
            self._update_state()
        return number

    def withdraw(self, number: int) -> Message:
        if number not in self._queue:
            raise TimonError(
                "conflict",
                f"Message {number} is not in the queue. If its turn is running, stop that instead.",
            )
        message = self._dequeue(number)
        withdrawn = Turn(mission_id=self.mission.id, turn=number, state="interrupted", reason="stopped")
        self.journal.put_turn(withdrawn.model_copy(update={"detail": "Withdrawn.", "ended_at": now()}))
        self._update_state()
        return message

    async def stop(self, number: int | None = None) -> None:
        """End the running turn, or withdraw a queued one. The rest of the queue goes on."""
        if number in self._queue:
            self.withdraw(number)
        elif (running := self._running) and number in (None, running.number):
            if running.halt is None:
                self._halt(running, STOPPED)
                await self._ask_to_stop(running)
            await running.ended.wait()
        await self.journal.commit()

    async def kill(self, why: Interrupted = STOPPED, close: bool = False) -> None:
        """End the turn, the queue and every process."""
        if running := self._running:
            self._abort(running, why)
            await running.ended.wait()
        if self._running is None:
            if close:
                self._closed = True
                self._cards.expire(lambda _: True)
                self._update_state()
            await self._process.end()
        await self.journal.commit()

    def _begin(self, number: int, message: Message) -> None:
        self._running = running = _Running(number, message)
        self._recorder.begin(number)
        self._recorder.message(message)
        self.asking.audience = audience = Audience(number, message.unattended)
        self._update_state()
        running.exchange = in_background(self._exchange(running, audience, message))
        in_background(self._see_through(running))

    async def _exchange(self, running: _Running, audience: Audience, message: Message) -> None:
        self.journal.change_mission(
            permission_mode=self._around.agents.with_id(self.mission.agent_id).permission_mode
        )
        await self.journal.commit()
        session, resumed = await self._process.ready(self.mission, self.journal.session_id)
        history = "" if resumed else await self._history(running.number)
        if history and self.journal.session_id is not None:
            self._recorder.notice(STARTED_AFRESH)
        # A session is worth resuming only once it has been told the history.
        self.journal.set_session(None if history else session.id)
        running.prompting = session
        await session.prompt(history + message.text + message.appendix, message.images)
        self.journal.set_session(session.id)
        while audience.denial_notes and not session.delivers_denial_notes and running.halt is None:
            note = audience.denial_notes.pop(0)
            self._recorder.message(note)
            await session.prompt(note.text, ())

    async def _history(self, before_turn: int) -> str:
        if before_turn == 1:
            return ""
        key = [self.mission.id, before_turn]
        where = "mission_id = ? AND turn < ? AND kind IN ('user', 'text', 'tool')"
        return recap(await self._around.store.read(lambda db: select_parts(db, where, key, RECAP_PARTS)))

    async def _see_through(self, running: _Running) -> None:
        await asyncio.wait([running.exchange])
        self.asking.audience = None
        failure = _failure(running.exchange)
        if failure is not None and failure.reason in ("crashed", "not_signed_in"):
            await self._process.end()
        interruption = running.halt or failure
        self._end_turn(interruption, running.queue_goes_on and (failure is None or running.halt is not None))
        self._running = None
        if self._queue:
            number = min(self._queue)
            self._begin(number, self._dequeue(number))
        else:
            self._process.rest()
        with suppress(TimonError):  # The journal keeps trying, and every read reports it.
            await self.journal.commit()
        running.ended.set()

    def _end_turn(self, interruption: Interrupted | None, queue_goes_on: bool) -> None:
        # A question stays open: its answer arrives as a message.
        self._cards.expire(lambda request: request.kind == "permission")
        if self._recorder.turn.state == "working":
            self._recorder.end(interruption)
        while interruption and self._queue and not queue_goes_on:
            number = min(self._queue)
            self._recorder.begin(number, started=False)
            self._recorder.message(self._dequeue(number))
            self._recorder.end(Interrupted(interruption.reason, f"Not sent. {interruption.detail}"))
        self._update_state()

    def _end_abandoned(self, stored: Stored) -> None:
        """What an earlier daemon left running is marked, never replayed."""
        for turn in stored.unfinished_turns:
            self._recorder.adopt(turn, stored.unfinished_parts)
        self._end_turn(RESTART, queue_goes_on=False)

    def _dequeue(self, number: int) -> Message:
        key = [self.mission.id, number]
        self.journal.also(
            lambda db: db.execute("DELETE FROM store.queued WHERE mission_id = ? AND turn = ?", key)
        )
        return self._queue.pop(number)

    def _halt(self, running: _Running, why: Interrupted) -> None:
        running.halt = running.halt or why
        self.asking.audience = None
        self._cards.expire(lambda request: request.kind == "permission" or why is STOPPED)

    def _abort(self, running: _Running, why: Interrupted) -> None:
        self._halt(running, why)
        running.queue_goes_on = False
        running.exchange.cancel()

    async def _ask_to_stop(self, running: _Running) -> None:
        """A CLI that does not stop when asked loses its process."""
        try:
            if running.prompting is not None:
                with suppress(TimeoutError, Interrupted):
                    async with asyncio.timeout(STOP_SECONDS):
                        await running.prompting.cancel()
                        await asyncio.wait([running.exchange])
        finally:
            running.exchange.cancel()

    def _unrecorded(self, error: TimonError) -> None:
        """An agent must not go on working, and spending, off the record."""
        if self._running is not None:
            self._abort(self._running, Interrupted("crashed", error.message))

    def _update_state(self) -> None:
        turn, cards = self._recorder.turn, len(self._cards.open)
        self.journal.change_mission(
            state=mission_state(turn.state, cards, self._closed),
            reason=turn.reason,
            detail=turn.detail,
            open_requests=cards,
            queued=[
                QueuedMessage(turn=n, text=each.text[:QUEUED_PREVIEW]) for n, each in self._queue.items()
            ],
        )


def _failure(exchange: asyncio.Future[None]) -> Interrupted | None:
    if exchange.cancelled():
        return Interrupted("crashed", "The agent's process was ended.")
    error = exchange.exception()
    if error is None or isinstance(error, Interrupted):
        return error
    if not isinstance(error, TimonError | OSError):
        log.error("A turn failed", exc_info=error)
    return Interrupted("crashed", str(error) or repr(error))
