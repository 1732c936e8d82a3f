"""Which missions and events a caller sees. A chat is its account's; work on the board is the team's."""

from timon_lab.daemon.core import ownership
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.events import ChangedEvent, Event, TaskEvent
from timon_lab.model.missions import Mission

# `sees` in SQL, for one who may see the board and for one who may not.
SEEN = "(m.owner = ? OR m.task_id IS NOT NULL)"
OWN = "m.owner = ?"


def sees(caller: Principal, owner: str, task_id: str | None) -> bool:
    return ownership.sees(caller, owner) or (task_id is not None and "kanban:read" in caller.rights)


def require_sees(caller: Principal, mission: Mission) -> Mission:
    if not sees(caller, mission.owner, mission.task_id):
        ownership.require_sees(caller, mission.owner, f"Mission {mission.id}")
    return mission


def require_steers(caller: Principal, mission: Mission) -> None:
    ownership.require_steers(caller, mission.owner, f"Mission {mission.id}")


def hears(caller: Principal, event: Event) -> bool:
    if isinstance(event, ChangedEvent):
        # It holds only a topic. One with no right at all must still learn when that changes.
        return bool(caller.rights) or event.topic == "accounts"
    if isinstance(event, TaskEvent):
        return "kanban:read" in caller.rights
    return "missions:read" in caller.rights and sees(caller, *event.whose)
