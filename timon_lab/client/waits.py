"""Waits that outlast one request."""

import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

T = TypeVar("T")
LONGEST_WAIT = 45.0


def waits(timeout: float | None) -> Iterator[float]:
    """The timeout cut into waits that one request can hold. There is always at least one."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        yield max(0.0, min(LONGEST_WAIT, deadline - time.monotonic()))
        if time.monotonic() >= deadline:
            return


def until(settled: Callable[[T], bool], ask: Callable[..., T], timeout: float | None) -> T:
    """The first answer that is `settled`, or else the last. `ask` is given each wait as its `timeout`."""
    for seconds in waits(timeout):
        if settled(answer := ask(timeout=seconds)):
            break
    return answer


async def until_async(
    settled: Callable[[T], bool], ask: Callable[..., Awaitable[T]], timeout: float | None
) -> T:
    for seconds in waits(timeout):
        if settled(answer := await ask(timeout=seconds)):
            break
    return answer
