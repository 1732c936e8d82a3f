"""Puts together what works on notebooks."""

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.supervisor import Missions

from . import leases
from .access import Access
from .consultations import Consultations
from .documents import Documents
from .editing import Editing
from .kernels import Kernels
from .memory import ReadMemory
from .renames import Renames
from .runs import Runs


class Notebooks:
    def __init__(self, missions: Missions) -> None:
        self.missions = missions
        around = missions.around
        # Those were left by a crash.
        leases.end_all(around.home)
        self.documents, self.memory, self._kernels = Documents(around.home), ReadMemory(), Kernels(around)
        self.consultations = Consultations(missions, self.documents, self.memory)
        self.renames = Renames(self.consultations, self.documents, self.memory)
        self.editing = Editing(self.documents, self.memory, self.consultations)
        self.runs = Runs(self.documents, self._kernels, self.memory)

    async def access(self, caller: Principal, path: str) -> Access:
        self.missions.require_running()
        access = await Access.to(self.missions, caller, path)
        if caller.mission_id:
            await self.renames.follow(access.place)
        return access

    async def close(self) -> None:
        """Called as the daemon stops."""
        self.consultations.close()
        await self.runs.close()
        self.documents.pages.close()
        await self._kernels.close()
