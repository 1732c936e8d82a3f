"""For a look-up whose subject may rightly be gone."""

from collections.abc import Awaitable
from typing import TypeVar

from timon_lab.model.errors import TimonError

T = TypeVar("T")


async def if_found(reading: Awaitable[T]) -> T | None:
    try:
        return await reading
    except TimonError as error:
        if error.code != "not_found":
            raise
        return None
