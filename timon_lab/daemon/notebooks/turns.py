from timon_lab.daemon.missions.rows import select_turn
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.model.missions import TurnResult

WATCH_SECONDS = 3600.0


async def ended_turn(missions: Missions, mission_id: str, number: int) -> TurnResult:
    while True:
        async for _ in missions.changes(mission_id, WATCH_SECONDS):
            turn = await missions.around.store.read(lambda db: select_turn(db, mission_id, number))
            if turn.state in ("done", "interrupted"):
                return turn
