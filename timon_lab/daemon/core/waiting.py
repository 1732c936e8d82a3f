import asyncio


async def set_within(seconds: float | None, event: asyncio.Event) -> bool:
    """On Python 3.11, `asyncio.wait_for` drops a cancellation that comes just as its wait ends."""
    waiting = asyncio.create_task(event.wait())
    try:
        await asyncio.wait([waiting], timeout=seconds)
    finally:
        waiting.cancel()
    # Also if this loop was what stood still.
    return event.is_set()
