"""A mission while it is in memory: its queue of messages, and the turn that is running."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.store.database import insert
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission, QueuedMessage, Turn

from .asking import Asking
from .cards import Cards
from .cell_link import CellLink
from .guard import Guard
from .journal import Journal
from .messages import Message
from .process import AgentProcess
from .recorder import Recorder
from .rows import QUEUED_PREVIEW, Stored
from .running import RunningTurn
from .states import mission_state
from .surroundings import Surroundings

QUEUE_LENGTH = 100
STOPPED = Interrupted("stopped", "The turn was stopped.")
RESTART = Interrupted("restart", "Timon stopped during this turn. Send a message to go on.")
# The process is of no use after these.
FATAL = ("crashed", "not_signed_in", "stalled")


def _preview(text: str) -> str:
    """Not cut in the middle of a vault value."""
    return text if len(text) <= QUEUED_PREVIEW else masker.split(text[:QUEUED_PREVIEW])[0]


class Conversation:
    def __init__(self, around: Surroundings, stored: Stored) -> None:
        mission_id = stored.mission.id
        self._around = around
        self.system_prompt = stored.system_prompt
        self._queue = stored.queued
        self.running: RunningTurn | None = None
        self._closed = stored.mission.state == "closed"
        self.killed = False
        """Until its next turn. Work that it was about to hand down must not start."""
        self._waits: list[str] = []
        self.on_kill: set[Callable[[], Awaitable[None]]] = set()
        """Each stops work that the mission began outside its own processes."""
        self.links: dict[int, CellLink] = {}
        """By turn, for those that run or are queued."""
        self.journal = Journal(
            stored, around.home.mission(mission_id), around.store, around.events, self._unrecorded
        )
        self._cards = Cards(self.journal, stored.unfinished_parts, self._update_state)
        self.asking = Asking(around, self.journal, self._cards, self.accept)
        self.guard = Guard(around, self.journal, stored.runs, self._warn, self._interrupt)
        self._recorder = Recorder(
            self.journal, self.asking.permit, self.guard, self._update_state, around.on_completed_call
        )
        self._process = AgentProcess(around, stored, self._recorder)
        if stored.unfinished_turns or stored.queued:
            self._end_abandoned(stored)

    @property
    def mission(self) -> Mission:
        return self.journal.mission

    @property
    def busy(self) -> bool:
        return self.running is not None

    @property
    def waiting_kernels(self) -> set[str]:
        """The kernels in which a cell is blocked until this mission's turn ends."""
        messages = [*self._queue.values(), *([self.running.message] if self.running else [])]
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
        if refusal := self._around.backends.refusal(self.mission.backend):
            raise refusal
        for check in self._around.before_message:
            check(self.mission)
        if len(self._queue) >= QUEUE_LENGTH:
            raise TimonError("quota", f"{QUEUE_LENGTH} messages are queued already. Wait for the agent.")
        number = self.mission.turn + 1
        self._closed, self.links[number] = False, CellLink()
        self.journal.change_mission(turn=number)
        if self.running is None:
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
        self.links.pop(number).end()
        withdrawn = Turn(mission_id=self.mission.id, turn=number, state="interrupted", reason="stopped")
        self.journal.put_turn(withdrawn.model_copy(update={"detail": "Withdrawn.", "ended_at": now()}))
        self._update_state()
        return message

    async def stop(self, number: int | None = None) -> None:
        """End the running turn, or withdraw a queued one. The rest of the queue goes on."""
        if number in self._queue:
            self.withdraw(number)
        elif (running := self.running) and number in (None, running.number):
            if running.halt is None:
                self._halt(running, STOPPED)
                await running.ask_to_stop()
            await running.ended.wait()
        await self.journal.commit()

    async def kill(self, why: Interrupted = STOPPED, close: bool = False) -> None:
        """End the turn, the queue and every process."""
        self.killed = True
        if running := self.running:
            self._abort(running, why)
        for stop in list(self.on_kill):
            await stop()
        if running:
            await running.ended.wait()
        if self.running is None:
            if close:
                self._closed = True
                self._cards.expire(lambda _: True)
                self._update_state()
            await self._process.end()
        await self.journal.commit()

    def _begin(self, number: int, message: Message) -> None:
        self.killed, recorder = False, self._recorder
        recorder.begin(number)
        recorder.message(message)
        self.running = running = RunningTurn(
            self._around,
            self.journal,
            recorder,
            self.guard,
            self._process,
            message,
            self.links[number],
            self._moved,
        )
        self.asking.audience = running.audience
        running.place.request()
        in_background(self._see_through(running))

    async def _see_through(self, running: RunningTurn) -> None:
        await asyncio.wait([running.exchange])
        self.asking.audience = None
        failure = running.failure()
        interruption = running.halt or failure
        fatal = any(each and each.reason in FATAL for each in (failure, running.halt))
        session = self._process.session
        # A map's row gets no follow-up, and a map has hundreds.
        if fatal or self.mission.batch_id or (session and session.left_a_command):
            await self._process.end()
        running.release()
        del self.links[running.number]
        self.guard.end_turn(unpriced=interruption is None and self._recorder.turn.cost_usd is None)
        at_limit = interruption and interruption.reason in ("budget", "turn_limit")
        if at_limit and running.desk and running.desk.accepted:
            interruption = None  # Only its closing words are missing.
        if interruption is None:
            running.keep_outcome()
        self._end_turn(interruption, running.queue_goes_on and (failure is None or running.halt is not None))
        self.running = None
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
        if self._recorder.turn.state in ("queued", "working"):
            self._recorder.end(interruption)
        while interruption and self._queue and not queue_goes_on:
            number = min(self._queue)
            self._recorder.begin(number)
            self._recorder.message(self._dequeue(number))
            self._recorder.end(Interrupted(interruption.reason, f"Not sent. {interruption.detail}"))
            if link := self.links.pop(number, None):
                link.end()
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

    def _halt(self, running: RunningTurn, why: Interrupted) -> None:
        running.halt = running.halt or why
        self.asking.audience = None
        self._cards.expire(lambda request: request.kind == "permission" or why is STOPPED)
        running.release()

    def _abort(self, running: RunningTurn, why: Interrupted) -> None:
        self._halt(running, why)
        running.queue_goes_on = False
        running.exchange.cancel()

    def _interrupt(self, why: Interrupted) -> None:
        if (running := self.running) and running.halt is None and not running.exchange.done():
            self._halt(running, why)
            running.queue_goes_on = False
            in_background(running.ask_to_stop())

    def _warn(self, warning: str) -> None:
        self._recorder.notice(warning, warning=True)

    def _moved(self) -> None:
        """The turn joined or left the line for a place."""
        self.guard.heard()
        self._update_state()

    def _unrecorded(self, error: TimonError) -> None:
        """An agent must not go on working, and spending, off the record."""
        if self.running is not None:
            self._abort(self.running, Interrupted("crashed", error.message))

    def _update_state(self) -> None:
        turn, cards = self._recorder.turn, len(self._cards.open)
        in_line = self.running is not None and self.running.place.in_line
        self.journal.change_mission(
            state=mission_state(turn.state, cards, self._closed, in_line),
            reason=turn.reason,
            detail=turn.detail,
            open_requests=cards,
            queued=[QueuedMessage(turn=n, text=_preview(each.text)) for n, each in self._queue.items()],
        )
