"""The stream that tells every client what happened."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from timon_lab.model.events import ChangedEvent, DeltaEvent, Event, EventBatch

from .masking import masker

KEPT_BYTES = 16_000_000
# What an event takes in memory beyond its JSON, as tracemalloc has it. Most hold whole records.
DELTA_OVERHEAD, EVENT_OVERHEAD = 800, 3200


class EventStream:
    """Recent events, kept once for all readers. A reader that falls behind is told to start afresh."""

    def __init__(self, kept_bytes: int = KEPT_BYTES) -> None:
        # Counting from the clock makes a cursor from before a restart too old, not wrong.
        self.cursor = time.time_ns() // 1000
        self._recent: deque[tuple[Event, int]] = deque()
        self._room = kept_bytes
        self._arrival = asyncio.Event()
        self.on_changed: list[Callable[[str], None]] = []
        """Each is told the topic of a list that has changed."""
        self.on_event: list[Callable[[Event], None]] = []
        """Each is told every event, so it must be quick."""

    def publish(self, event: Event) -> None:
        self.cursor += 1
        event = masker.within(event)
        event.seq = self.cursor
        size = len(event.model_dump_json()) + (
            DELTA_OVERHEAD if isinstance(event, DeltaEvent) else EVENT_OVERHEAD
        )
        self._recent.append((event, size))
        self._room -= size
        while self._room < 0 and len(self._recent) > 1:
            self._room += self._recent.popleft()[1]
        self._arrival.set()
        self._arrival = asyncio.Event()
        for hear in self.on_event:
            hear(event)
        if isinstance(event, ChangedEvent):
            for listener in self.on_changed:
                listener(event.topic)

    async def read(self, after: int | None, wanted: Callable[[Event], bool], timeout: float) -> EventBatch:
        """The wanted events since `after`, waiting up to `timeout` seconds for the first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while after is not None and 0 <= self.cursor - after <= len(self._recent):
                    newest_first = islice(reversed(self._recent), self.cursor - after)
                    if events := [event for event, _ in newest_first if wanted(event)]:
                        return EventBatch(events=events[::-1], cursor=self.cursor)
                    after = self.cursor
                    await self._arrival.wait()
                return EventBatch(events=[], cursor=self.cursor, reset=True)
        return EventBatch(events=[], cursor=after or self.cursor)
