from timon_lab.daemon.missions.supervisor import Missions


class MultichatOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions = missions
