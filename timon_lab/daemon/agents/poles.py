"""Poles hold projects by their names in lower case, since a project may be a mere label."""

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.store.database import Store
from timon_lab.model.organisation import Pole

from .register import Register


class Poles(Register[Pole]):
    def __init__(self, store: Store, events: EventStream) -> None:
        super().__init__(store, events, Pole, "poles")

    def holding(self, project: str) -> Pole | None:
        return next((pole for pole in self.all() if project.lower() in pole.projects), None)

    async def keep(self, pole: Pole) -> None:
        """Its projects leave the poles that they were in."""
        others = [each for each in self._without(set(pole.projects)) if each.id != pole.id]
        await self.save([*others, pole])

    async def release(self, project: str) -> None:
        async with self.changing:
            await self.save(self._without({project.lower()}))

    def _without(self, projects: set[str]) -> list[Pole]:
        return [
            pole.model_copy(update={"projects": sorted(set(pole.projects) - projects)}) for pole in self.all()
        ]
