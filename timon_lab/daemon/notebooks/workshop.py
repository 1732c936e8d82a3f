from timon_lab.daemon.missions.supervisor import Missions


class Notebooks:
    def __init__(self, missions: Missions) -> None:
        self.missions = missions

    async def close(self) -> None:
        """Called as the daemon stops."""
