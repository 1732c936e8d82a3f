"""Lets a consultation follow its notebook to a new name, however the file was moved."""

from dataclasses import replace

from timon_lab.model.errors import TimonError

from .cells import Place
from .consultations import Consultations
from .documents import Documents
from .memory import ReadMemory


class Renames:
    def __init__(self, consultations: Consultations, documents: Documents, memory: ReadMemory) -> None:
        self._consultations, self._documents, self._memory = consultations, documents, memory

    async def follow(self, place: Place) -> None:
        """A notebook with most of the cells of one that is gone is taken to be that one."""
        sittings = [each for each in self._consultations.of(place.caller) if each.agent.path != place.path]
        if not place.path.exists():
            for each in sittings:
                if place.caller.mission_id and place.path in each.former_paths:
                    raise TimonError("not_found", f"The notebook is now {each.agent.path}. Use that path.")
            return
        if not (orphans := [each for each in sittings if not each.agent.path.exists()]):
            return
        present = {cell.id for cell in (await self._documents.read(place)).cells}
        for each in orphans:
            if 2 * len(each.cell_ids & present) >= len(each.cell_ids):
                moved = replace(each.agent, path=place.path)
                self._memory.move(each.agent, moved)
                each.former_paths.add(each.agent.path)
                each.agent, each.asker = moved, replace(each.asker, path=place.path)
                each.shown.path = str(place.path)
