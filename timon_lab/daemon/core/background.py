import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

T = TypeVar("T")

_running: set[asyncio.Future[Any]] = set()


def in_background(work: Awaitable[T]) -> asyncio.Future[T]:
    """Start `work` and hold on to it: the event loop alone would let it be collected."""
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task


async def uninterrupted(work: Awaitable[T]) -> T:
    """If the caller is cancelled, `work` still ends before the caller does."""
    task = in_background(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise
