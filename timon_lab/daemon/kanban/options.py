"""What a person can do with a task as it stands."""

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
        "approve": blocked and task.step in APPROVABLE,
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
    elif task.status == "running" or task.hold in ("approval", "pick"):
        targets = ("backlog", "cancelled")
    return [each for each in targets if each != task.status]
