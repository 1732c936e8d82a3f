"""`lab.tasks`: the operations, with a wait that outlasts one request."""

from timon_lab.api.awaitable import AsyncTasksApi
from timon_lab.api.blocking import TasksApi
from timon_lab.model.tasks import RESTING, Task

from .replies import waits


class Tasks(TasksApi):
    def wait(self, task_id: str, *, timeout: float | None = None) -> Task:
        """Wait until a task is done, blocked or cancelled, or the timeout passes, and return it as it is."""
        for seconds in waits(timeout):
            if (task := super().wait(task_id, timeout=seconds)).status in RESTING:
                break
        return task


class AsyncTasks(AsyncTasksApi):
    async def wait(self, task_id: str, *, timeout: float | None = None) -> Task:
        """Wait until a task is done, blocked or cancelled, or the timeout passes, and return it as it is."""
        for seconds in waits(timeout):
            if (task := await super().wait(task_id, timeout=seconds)).status in RESTING:
                break
        return task
