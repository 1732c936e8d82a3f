"""Puts together what works on notebooks."""

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.missions.supervisor import Missions

from .access import Access
from .consultations import Consultations
from .documents import Documents
from .editing import Editing
from .kernels import Kernels
from .memory import ReadMemory
from .runs import Runs


class Notebooks:
    def __init__(self, missions: Missions) -> None:
        self.missions = missions
        self.documents, self.memory, self._kernels = Documents(), ReadMemory(), Kernels(missions.around)
        self.consultations = Consultations(missions, self.documents, self.memory)
        self.editing = Editing(self.documents, self.memory, self.consultations)
        self.runs = Runs(self.documents, self._kernels, self.memory)

    async def access(self, caller: Principal, path: str) -> Access:
        self.missions.require_running()
        return await Access.to(self.missions, caller, path)

    async def close(self) -> None:
        """Called as the daemon stops."""
        self.consultations.close()
        await self.runs.close()
        self.documents.pages.close()
        await self._kernels.close()
