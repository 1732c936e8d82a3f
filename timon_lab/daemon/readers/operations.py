import asyncio
from typing import Annotated
from weakref import WeakKeyDictionary

from pydantic import Field

from timon_lab.daemon.core.arguments import Ordinal
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.running import RunningTurn
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.errors import TimonError
from timon_lab.model.readers import FileAnswer

from .access import permitted_file
from .excerpts import excerpt
from .readers import Readers

Question = Annotated[str, Field(pattern=r"\S", max_length=10_000)]
Readings = dict[object, asyncio.Future[FileAnswer]]


class ReaderOperations:
    def __init__(self, missions: Missions, readers: Readers) -> None:
        self._missions, self._readers = missions, readers
        self._uncollected: WeakKeyDictionary[RunningTurn, Readings] = WeakKeyDictionary()
        """For a CLI that cannot wait long, and must not pay again when it asks again."""

    @operation("file.ask", right="agents:read", callers="agents", featured=True)
    async def ask(
        self,
        caller: Principal,
        path: Annotated[str, Field(max_length=4096)],
        question: Question,
        *,
        first_line: Ordinal = 1,
        last_line: Ordinal | None = None,
    ) -> FileAnswer:
        """Have a cheaper model read a large text file and answer a question about it, with line numbers.

        It sees only the file and the question, and takes 400 KB. Of a larger file, give a range of lines.
        """
        asker = await self._missions.conversation(caller.mission_id or "")
        if (turn := asker.running) is None:
            raise TimonError("conflict", "An agent asks about a file only during a turn.")
        readings, key = self._uncollected.setdefault(turn, {}), (path, question, first_line, last_line)
        if key not in readings:
            file = await permitted_file(self._missions.around, asker, path)
            lines = await asyncio.to_thread(excerpt, file, first_line, last_line)
            name = str(file).removeprefix(f"{asker.mission.cwd}/")
            if key not in readings:
                readings[key] = in_background(self._readers.answer(asker, turn, name, question, lines))
        reading = readings[key]
        # The reader needs a place, and this turn's may be the only one.
        async with turn.place.waiting(asker.asking.patience):
            await asyncio.wait([reading], timeout=asker.asking.patience)
        if not reading.done():
            raise TimonError(
                "unavailable", "The reader is not done. Make the same call again to keep waiting."
            )
        readings.pop(key, None)
        return reading.result()
