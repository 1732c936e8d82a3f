import asyncio
import re
from functools import partial

from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.reports import MissionExport
from timon_lab.model.tools import ToolCall
from timon_lab.model.transcript import Part, RequestPart, ToolPart

from .document import document
from .journal import whole_call_path
from .read_operations import ReadOperations
from .rows import select_parts
from .supervisor import Missions

# Read in slices, so that a long mission needs little of the database's memory.
PARTS_PER_READ = 500


class ExportOperations:
    def __init__(self, missions: Missions) -> None:
        self._reading = ReadOperations(missions)
        self._around = missions.around

    @operation("mission.export", right="missions:read", callers="all")
    async def export(self, caller: Principal, mission_id: str) -> MissionExport:
        """Write a whole mission as Markdown: messages, thinking, tool calls with their results, and cards.

        An agent can export only its own.
        """
        end = await self._reading.transcript(caller, mission_id, limit=1)
        parts: list[Part] = []
        last = end.parts[-1].seq if end.parts else 0
        for first in range(1, last + 1, PARTS_PER_READ):
            values = [mission_id, first, min(last, first + PARTS_PER_READ - 1)]
            parts += await self._around.store.read(
                partial(select_parts, where="mission_id = ? AND seq BETWEEN ? AND ?", values=values)
            )
        waiting = await self._around.store.rows(
            "SELECT text || appendix AS text FROM store.queued WHERE mission_id = ? ORDER BY turn",
            [mission_id],
        )
        uncut = (self._uncut(mission_id, part) for part in parts)
        text = await asyncio.to_thread(
            document, end.mission, end.backend_title, uncut, [row["text"] for row in waiting]
        )
        name = re.sub(r"[^\w.-]+", "-", f"{end.mission.agent}-{mission_id}.md")
        return MissionExport(mission_id=mission_id, file_name=name, text=text)

    def _uncut(self, mission_id: str, part: Part) -> Part:
        """Long tool calls are kept in files. If one is gone, its cut text with the marker stands in."""
        if not (isinstance(part, RequestPart) or (isinstance(part, ToolPart) and part.cut)):
            return part
        path = whole_call_path(self._around.home.mission(mission_id), part.seq)
        if not path.exists():
            return part
        call = ToolCall.model_validate_json(path.read_bytes())
        if isinstance(part, ToolPart):
            return part.model_copy(update={"call": call.model_copy(update={"status": part.call.status})})
        return part.model_copy(update={"request": part.request.model_copy(update={"call": call})})
