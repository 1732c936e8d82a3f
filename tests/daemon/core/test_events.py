import asyncio
import tracemalloc

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.events import EventStream
from timon_lab.model.events import DeltaEvent, PartEvent
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import ToolPart


def delta(text):
    return DeltaEvent(mission_id="m", part_seq=1, text=text)


def read(stream, after, wanted=lambda _: True):
    return asyncio.run(stream.read(after, wanted, timeout=0))


def test_a_reader_resumes_where_it_left_off():
    stream = EventStream()
    stream.publish(delta("a"))
    cursor = stream.cursor
    stream.publish(delta("b"))
    stream.publish(delta("c"))
    batch = read(stream, cursor)
    assert ([event.text for event in batch.events], batch.reset) == (["b", "c"], False)
    assert read(stream, batch.cursor).events == []


def test_a_reader_that_fell_behind_is_told_to_start_afresh():
    stream = EventStream(kept_bytes=10_000)
    cursor = stream.cursor
    for _ in range(50):
        stream.publish(delta("x" * 1000))
    assert read(stream, cursor).reset
    assert len(read(stream, stream.cursor - 2).events) == 2


def test_the_kept_events_take_no_more_memory_than_they_are_given():
    stream = EventStream(kept_bytes=1_000_000)
    tracemalloc.start()
    try:
        for seq in range(1000):
            part = ToolPart(seq=seq, turn=1, at=now(), call=ToolCall(id=str(seq), tool="Read"))
            stream.publish(PartEvent(mission_id="m", part=part))
        taken, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 400_000 < taken < 1_100_000


def test_a_cursor_from_an_earlier_daemon_resets():
    earlier = EventStream()
    assert read(earlier, None).reset
    assert read(EventStream(), earlier.cursor).reset


def test_unwanted_events_move_the_cursor_on():
    stream = EventStream()
    cursor = stream.cursor
    stream.publish(delta("a"))
    batch = read(stream, cursor, lambda _: False)
    assert (batch.events, batch.cursor, batch.reset) == ([], stream.cursor, False)
