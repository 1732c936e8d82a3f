"""What a person can do with a task as it stands."""

from timon_lab.model.stages import ColumnPlace
from timon_lab.model.tasks import TaskAction, TaskStatus

from .work import Work

APPROVABLE = ("work", "check", "review", "rework", "approval", "doc")
CHANGEABLE = ("work", "check", "review", "rework", "approval", "merge", "group")


def actions_of(task: Work, has_worktrees: bool) -> list[TaskAction]:
    if task.parent_id or task.merged_by:
        return []
    if task.ended:
        return ["discard"] if has_worktrees else ["delete"]
    blocked = task.status == "blocked"
    can: dict[TaskAction, bool] = {
        "retry": blocked and task.hold not in ("approval", "pick"),
        "approve": blocked and (task.step in APPROVABLE or task.column is not None),
        "pick": task.step in ("attempts", "pick"),
        "request_changes": task.step in CHANGEABLE and not task.landed,
        "assign": task.type != "todo" and task.step != "attempts" and not task.parked,
        "cancel": True,
    }
    return [action for action, possible in can.items() if possible]


def moves_of(task: Work) -> list[TaskStatus]:
    """Only the pipeline makes an agent's task running or done."""
    if task.parent_id or task.merged_by:
        return []
    targets: tuple[TaskStatus, ...] = ("backlog", "ready", "cancelled")
    if task.type == "todo":
        targets = ("backlog", "ready", "running", "done", "cancelled")
    elif task.status == "done" or (task.members and task.ended):
        targets = ()
    elif task.column:
        # To done, it goes through the rest of its pipeline.
        worked_on = task.column_place == "after" and task.step not in (None, "prepare")
        targets = ("backlog", "ready", "done", "cancelled") if worked_on else targets
    elif task.status == "running" or task.hold in ("approval", "pick"):
        targets = ("backlog", "cancelled")
    return [each for each in targets if each != task.status or task.column]


def places_of(task: Work) -> list[ColumnPlace]:
    if task.type == "todo":
        return ["before", "after"]
    if (
        task.parent_id
        or task.ended
        or task.landed
        or task.members
        or task.step in ("attempts", "pick", "doc", "finish")
    ):
        return []
    if task.in_group or (task.attempts and task.step is None):
        return [] if task.step else ["before"]
    return ["before", "after"]
