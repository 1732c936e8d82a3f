"""Stops users' queries whose memory DuckDB does not count.

It computes a function for 2,048 rows in one go, outside its limit and deaf to interrupts. With a large value
in each row, the system would end up killing Jupyter. Only an allocation that fails stops such a query.
"""

import asyncio
import resource
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager

import psutil

LOOK_SECONDS = 0.02
SPARE_BYTES = 32_000_000
"""For the rest of the server, in the moment until the query fails."""


@contextmanager
def _no_growth(process: psutil.Process) -> Iterator[None]:
    """Never for long: it binds every thread, and any process that starts meanwhile."""
    soft, hard = before = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux":
        limit = process.memory_info().data + SPARE_BYTES
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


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
