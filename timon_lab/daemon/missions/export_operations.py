from .supervisor import Missions


class ExportOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions = missions
