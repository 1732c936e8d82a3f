"""`lab.tasks`: the operations, with a wait that outlasts one request."""

from functools import partial

from timon_lab.api.awaitable import AsyncTasksApi
from timon_lab.api.blocking import TasksApi
from timon_lab.model.tasks import RESTING, Task

from .waits import until, until_async


def _rests(task: Task) -> bool:
    return task.status in RESTING


class Tasks(TasksApi):
    def wait(self, task_id: str, *, timeout: float | None = None) -> Task:
        """Wait until a task is done, blocked or cancelled, or the timeout passes, and return it as it is."""
        return until(_rests, partial(super().wait, task_id), timeout)


class AsyncTasks(AsyncTasksApi):
    async def wait(self, task_id: str, *, timeout: float | None = None) -> Task:
        """Wait until a task is done, blocked or cancelled, or the timeout passes, and return it as it is."""
        return await until_async(_rests, partial(super().wait, task_id), timeout)
