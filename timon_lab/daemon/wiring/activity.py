"""Whether the daemon is at work, for those who stop idle servers. Waiting for a person is not work."""

from collections.abc import Callable

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.events import Event

from . import Daemon


def on_activity(daemon: Daemon, note: Callable[[], None]) -> None:
    """Has `note` called for what begins and ends between two looks at `is_active`."""

    def hear(event: Event) -> None:
        if event.type == "task" or (event.type == "mission" and event.mission.state == "working"):
            note()

    def hear_of_change(caller: Principal) -> None:
        # Reads do not count, since an open page makes them by itself.
        if caller.kind == "user" and caller.origin.surface != "daemon":
            note()

    daemon.missions.around.events.on_event.append(hear)
    daemon.dispatcher.on_change.append(hear_of_change)


def is_active(daemon: Daemon) -> bool:
    routines_count = daemon.missions.around.policy.routines_keep_server_active
    return (
        any(each.busy and each.mission.state == "working" for each in daemon.missions.live.values())
        or _runs_a_tasks_step(daemon)
        or daemon.workflows.busy
        or daemon.automations.busy
        or (routines_count and daemon.automations.has_work_ahead)
    )


def _runs_a_tasks_step(daemon: Daemon) -> bool:
    """One of Timon's own, such as the project's check or a merge."""
    board, with_an_agent = daemon.kanban.board, daemon.kanban.duties.active
    return any(
        not any(each.id in with_an_agent or each.queued for each in board.family(board.tasks[task_id]))
        for task_id in daemon.kanban.dispatcher.drivers.keys() & board.tasks.keys()
    )
