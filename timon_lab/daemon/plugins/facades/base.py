from typing import Any, TypeVar, cast

from timon_lab.daemon.plugins.line import Line

T = TypeVar("T")


class Facade:
    def __init__(self, line: Line) -> None:
        self._line = line

    async def _call(self, _: type[T] | None, operation: str, /, **arguments: Any) -> T:
        """The first argument is the type of the result."""
        return cast(T, await self._line.call(operation, **arguments))
