"""Writes down one mission as it happens, and tells the clients.

Changes gather in memory and go to the store as one transaction, so the database only ever holds a state that
the mission really was in. A mission's state, and the end of a turn, are announced only once committed.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.store.database import Connection, Store, insert, update
from timon_lab.home import write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.events import DeltaEvent, Event, MissionEvent, PartEvent
from timon_lab.model.missions import Turn
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import EndPart, Part, TextPart
from timon_lab.text import whole_characters

from .rows import Stored, mission_row, part_row

GATHER_SECONDS = 0.008
COMMIT_SECONDS = 0.15
RETRY_SECONDS = 2.0
Change = Callable[[Connection], object]


def whole_call_path(mission_folder: Path, seq: int) -> Path:
    return mission_folder / "results" / f"{seq}.json"


@dataclass
class _Stream:
    """The part that is growing. Only its new text is sent and stored, whatever its length."""

    part: TextPart
    unsent: list[str] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    stored: int = 0
    held: str = ""
    """It may be the start of a vault value."""

    def so_far(self) -> TextPart:
        return self.part.model_copy(update={"text": "".join(self.sent)})


class Journal:
    def __init__(
        self,
        stored: Stored,
        folder: Path,
        store: Store,
        events: EventStream,
        failed: Callable[[TimonError], None],
    ) -> None:
        self.mission = stored.mission
        self.session_id = stored.session_id
        self.broken = False
        self._folder, self._store, self._events, self._failed = folder, store, events, failed
        self._last_seq = self._stored_seq = stored.last_seq
        self._stored_turn = stored.mission.turn
        self._stream: _Stream | None = None
        self._frame: asyncio.TimerHandle | None = None
        self._parts: dict[int, Part] = {}
        self._turns: dict[int, Turn] = {}
        self._whole_calls: dict[int, ToolCall] = {}
        self._mission_changed = False
        self._stored_row: dict[str, Any] = {}
        self._changes: list[Change] = []
        self._after_commit: list[Event] = []
        self._committing = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None

    def next_place(self, turn: int) -> dict[str, Any]:
        """The fields that put a new part at the end."""
        self.end_stream()
        self._last_seq += 1
        return {"seq": self._last_seq, "turn": turn, "at": now()}

    @property
    def _whose(self) -> tuple[str, str | None]:
        return self.mission.owner, self.mission.task_id

    def put(self, part: Part, whole_call: ToolCall | None = None) -> None:
        """Add or replace a part, which is never changed afterwards."""
        self._parts[part.seq] = part
        if whole_call is not None:
            self._whole_calls[part.seq] = whole_call
        event = PartEvent(mission_id=self.mission.id, part=part, whose=self._whose)
        if isinstance(part, EndPart):
            self._after_commit.append(event)
        else:
            self._events.publish(event)
        self._commit_soon()

    def put_turn(self, turn: Turn) -> None:
        self._turns[turn.turn] = turn
        self._commit_soon()

    def change_mission(self, **fields: Any) -> None:
        self.mission = self.mission.model_copy(update={**fields, "updated_at": now()})
        self._mission_changed = True
        self._commit_soon()

    def set_session(self, session_id: str | None) -> None:
        self.session_id = session_id
        self.change_mission()

    def also(self, change: Change) -> None:
        self._changes.append(change)
        self._commit_soon()

    def stream(self, kind: Literal["text", "thought"], turn: int, chunk: str) -> None:
        if self._stream is None or self._stream.part.kind != kind:
            part = TextPart(**self.next_place(turn), kind=kind, text="")
            self.put(part)
            self._stream = _Stream(part)
        self._stream.unsent.append(chunk)
        if self._frame is None:
            self._send_frame()

    def end_stream(self) -> None:
        if (stream := self._stream) is None:
            return
        self._send(stream, final=True)
        self._stream = None
        self._parts[stream.part.seq] = stream.so_far()
        if stream.stored:
            key = [self.mission.id, stream.part.seq]
            self.also(lambda db: db.execute("DELETE FROM store.chunks WHERE mission_id = ? AND seq = ?", key))
        self._commit_soon()

    def streaming(self) -> TextPart | None:
        """The growing part, exactly as far as the events published so far have it."""
        return self._stream.so_far() if self._stream else None

    async def commit(self) -> None:
        """Returns once everything so far is on disk. What fails stays pending and is tried again."""
        await asyncio.shield(in_background(self._commit()))

    def _send_frame(self) -> None:
        """The first chunk goes out at once; those that follow within half a frame go out together."""
        self._frame = None
        if self._stream and self._stream.unsent:
            self._send(self._stream, final=False)
            self._frame = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send_frame)

    def _send(self, stream: _Stream, final: bool) -> None:
        text = "".join(stream.unsent)
        stream.unsent.clear()
        if not final and "\ud800" <= text[-1:] <= "\udbff":
            # The first half of a character whose second half is in the next chunk.
            stream.unsent.append(text[-1])
            text = text[:-1]
        text = stream.held + whole_characters(text)
        text, stream.held = (masker.ending(text), "") if final else masker.split(text)
        if text:
            stream.sent.append(text)
            more = DeltaEvent(
                mission_id=self.mission.id, part_seq=stream.part.seq, text=text, whose=self._whose
            )
            self._events.publish(more)
            self._commit_soon()

    def _commit_soon(self, delay: float = COMMIT_SECONDS) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(
                delay, lambda: in_background(self._commit_quietly())
            )

    async def _commit_quietly(self) -> None:
        with suppress(TimonError):
            await self._commit()

    async def _commit(self) -> None:
        async with self._committing:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            self._gather()
            changes, events, calls = self._changes, self._after_commit, self._whole_calls
            self._changes, self._after_commit, self._whole_calls = [], [], {}
            try:
                if calls:
                    await asyncio.to_thread(self._save_whole, calls)
                if changes:
                    await self._store.write(lambda connection: [change(connection) for change in changes])
            except TimonError as error:
                self._changes[:0], self._after_commit[:0] = changes, events
                self._whole_calls = calls | self._whole_calls
                self.broken = True
                self._commit_soon(RETRY_SECONDS)
                self._failed(error)
                raise
            self.broken = False
            for event in events:
                self._events.publish(event)

    def _save_whole(self, calls: dict[int, ToolCall]) -> None:
        try:
            for seq, call in calls.items():
                write_atomically(whole_call_path(self._folder, seq), masker.within(call).model_dump_json())
        except OSError as error:
            raise TimonError.from_disk(error) from error

    def _gather(self) -> None:
        """Turn what has changed in memory into writes."""
        mission_id = self.mission.id
        parts = [part_row(mission_id, part) for part in self._parts.values()]
        self._write_rows("parts", parts, "seq", self._stored_seq)
        self._write_rows(
            "turns", [turn.model_dump() for turn in self._turns.values()], "turn", self._stored_turn
        )
        self._parts, self._turns = {}, {}
        self._stored_seq, self._stored_turn = self._last_seq, self.mission.turn
        if (stream := self._stream) and len(stream.sent) > stream.stored:
            text = "".join(stream.sent[stream.stored :])
            chunk = {
                "mission_id": mission_id,
                "seq": stream.part.seq,
                "position": stream.stored,
                "text": text,
            }
            stream.stored = len(stream.sent)
            self._changes.append(lambda connection: insert(connection, "chunks", [chunk]))
        if self._mission_changed:
            self._mission_changed = False
            before, self._stored_row = self._stored_row, mission_row(self.mission, self.session_id)
            # DuckDB's cost is per column, and a list's is that of deleting and inserting the row.
            row = {
                name: value
                for name, value in self._stored_row.items()
                if name in ("id", "updated_at") or name not in before or before[name] != value
            }
            self._changes.append(lambda connection: update(connection, "missions", row, ["id"]))
            self._after_commit.append(
                MissionEvent(mission_id=mission_id, mission=self.mission, whose=self._whose)
            )

    def _write_rows(self, table: str, rows: list[dict[str, Any]], number: str, highest_stored: int) -> None:
        def write(connection: Connection) -> None:
            insert(connection, table, [row for row in rows if row[number] > highest_stored])
            for row in rows:
                if row[number] <= highest_stored:
                    update(connection, table, row, ["mission_id", number])

        if rows:
            self._changes.append(write)
