"""Stops users' queries whose memory DuckDB does not count.

It computes a function for 2,048 rows in one go, outside its limit and deaf to interrupts. With a large value
in each row, the system would end up killing Jupyter. Only an allocation that fails stops such a query.
"""

import asyncio
import resource
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress

import psutil

Limits = tuple[int, int]

LOOK_SECONDS = 0.02
SPARE_BYTES = 32_000_000
"""For the rest of the server, in the moment until the query fails."""


@contextmanager
def _no_growth(process: psutil.Process) -> Iterator[None]:
    """Never for long: it binds every thread."""
    soft, hard = before = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux":
        limit = process.memory_info().data + SPARE_BYTES
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    try:
        yield
    finally:
        lowered = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, before)
        if lowered != before:
            _release_heirs(process, lowered, before)


def _release_heirs(process: psutil.Process, lowered: Limits, usual: Limits) -> None:
    """A kernel or an agent that started meanwhile would keep the limit for life."""
    seen: set[psutil.Process] = set()
    found = True
    # Again, since one may have forked before it was released.
    while found:
        unseen, found = set(process.children(recursive=True)) - seen, False
        seen |= unseen
        for heir in unseen:
            with suppress(psutil.Error):
                if heir.rlimit(resource.RLIMIT_DATA) == lowered:
                    heir.rlimit(resource.RLIMIT_DATA, usual)
                    found = True


async def stop_runaways(queries: Set[object], interrupt: Callable[[], None], most_bytes: int) -> None:
    """For as long as there are `queries`, ends them all if the server has grown by more than `most_bytes`."""
    await asyncio.sleep(LOOK_SECONDS)
    if not queries:
        return
    process = psutil.Process()
    ceiling = process.memory_info().rss + most_bytes
    while queries:
        if process.memory_info().rss > ceiling:
            suspects = set(queries)
            with _no_growth(process):
                while not suspects.isdisjoint(queries):
                    interrupt()
                    await asyncio.sleep(LOOK_SECONDS)
        await asyncio.sleep(LOOK_SECONDS)
